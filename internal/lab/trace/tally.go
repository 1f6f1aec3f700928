package trace

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/mapping"
)

// pollEvery is how many lines or references pass between looks at the context.
const pollEvery = 1 << 12

// errPrefixRead stops a parser once Options.First references are in.
var errPrefixRead = errors.New("the prefix has been read")

// A tally numbers pages and holds a trace to its limits. It uses the built-in
// map, so that counts owe nothing to the strategies that they are a check on.
type tally struct {
	in         *input
	limits     Options
	visit      func(page uint32, tag mapping.Tag)
	references int64
	pages      map[mapping.Tag]uint32
	relations  map[mapping.RelFile]struct{}

	queue            []run // not yet in the counts above
	queuedReferences int64
}

func newTally(in *input, limits Options, visit func(uint32, mapping.Tag)) *tally {
	return &tally{
		in:        in,
		limits:    limits,
		visit:     visit,
		pages:     map[mapping.Tag]uint32{},
		relations: map[mapping.RelFile]struct{}{},
	}
}

// add records one reference.
func (t *tally) add(tag mapping.Tag) error {
	if t.references == t.limits.MaxReferences {
		return t.tooManyReferences()
	}
	page, seen := t.pages[tag]
	if !seen {
		if int64(len(t.pages)) == t.limits.MaxPages {
			return t.tooManyPages()
		}
		page = uint32(len(t.pages))
		t.pages[tag] = page
		t.relations[tag.RelFile] = struct{}{}
	}
	t.visit(page, tag)
	t.references++
	switch {
	case t.references == t.limits.First:
		return errPrefixRead
	case t.references%pollEvery == 0:
		return t.in.ctx.Err()
	}
	return nil
}

// wideTag names a page by a 64-bit block number. The upper half takes the
// place of the fork, which keeps pages distinct without inventing relations.
func wideTag(file mapping.RelFile, block uint64) mapping.Tag {
	return mapping.Tag{RelFile: file, Fork: uint32(block >> 32), Block: uint32(block)}
}

func (t *tally) tooManyReferences() error {
	return pastLimit(t.limits.MaxReferences, "references", flagMaxReferences)
}

func (t *tally) tooManyPages() error {
	return pastLimit(t.limits.MaxPages, "distinct pages", flagMaxPages)
}

func pastLimit(limit int64, of, flag string) error {
	return fmt.Errorf("the trace passes the limit of %d %s; raise it with --%s, or read a prefix with --%s N", limit, of, flag, flagFirst)
}
