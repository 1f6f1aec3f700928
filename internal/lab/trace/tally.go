package trace

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// pollEvery is how many lines or references pass between looks at the context.
const pollEvery = 1 << 12

// errPrefixRead stops a parser once Options.First references are in.
var errPrefixRead = errors.New("the prefix has been read")

// An event is a reference, a prefetch or a drop.
type event struct {
	tag    mapping.Tag
	page   uint32 // from 0, in order of first use
	client uint32
	kind   Kind
}

// A tally numbers pages and enforces the limits. It uses the built-in map, so that
// its counts do not depend on the strategies that are checked against them.
type tally struct {
	in     *input
	limits Options
	filter filter
	visit  func(event)

	// A parser sets these as it learns them.
	format   string
	pageSize pageSize
	legend   legend
	offsets  offsets
	// strace's lines name files of PostgreSQL's relations, and include writes.
	isPostgres, showsWrites bool
	remark                  string // a caveat of the parser's own
	client                  uint32 // of the events to come
	clients                 map[uint64]uint32

	references int64
	events     int64 // the references, prefetches and drops
	pages      int64
	// relations has the number of each page, by wideBlock. Keys of one word make a
	// smaller map, and waiting for memory is most of what a long trace costs.
	relations map[mapping.RelFile]map[uint64]uint32

	queue            []run // not yet in the counts above
	queuedReferences int64
}

func newTally(in *input, limits Options) *tally {
	filter, _ := newFilter(limits) // They have been checked.
	return &tally{
		filter:    filter,
		in:        in,
		limits:    limits,
		pageSize:  pageSize{cmp.Or(limits.PageSize, defaultPageSize), limits.PageSize == 0},
		clients:   map[uint64]uint32{},
		relations: map[mapping.RelFile]map[uint64]uint32{},
	}
}

// add records one read.
func (t *tally) add(tag mapping.Tag) error { return t.addAs(Read, tag) }

func (t *tally) addAs(kind Kind, tag mapping.Tag) error {
	if t.events == t.limits.MaxReferences {
		return t.tooManyReferences()
	}
	blocks := t.relations[tag.RelFile]
	page, seen := blocks[wideBlock(tag)]
	if !seen {
		if kind == Drop { // A pool that starts empty does not hold it.
			return nil
		}
		if t.pages == t.limits.MaxPages {
			return t.tooManyPages()
		}
		if blocks == nil {
			blocks = map[uint64]uint32{}
			t.relations[tag.RelFile] = blocks
		}
		page = uint32(t.pages)
		blocks[wideBlock(tag)] = page
		t.pages++
	}
	t.visit(event{tag, page, t.client, kind})
	t.events++
	if kind.IsReference() {
		if t.references++; t.references == t.limits.First {
			return errPrefixRead
		}
	}
	if t.events%pollEvery == 0 {
		return t.in.poll()
	}
	return nil
}

// setProcess says whose the next events are.
func (t *tally) setProcess(pid uint64) {
	client, seen := t.clients[pid]
	if !seen {
		client = uint32(len(t.clients))
		t.clients[pid] = client
	}
	t.client = client
}

// useIDs says that the pages are plain numbers, which wideTag will take apart.
func (t *tally) useIDs() {
	t.legend.name = func(mapping.RelFile) string { return onlyRelation }
	t.legend.words = func(tag mapping.Tag) key.Words { return key.Load(wideBlock(tag)) }
}

// onlyRelation names the relation of a trace that has none.
const onlyRelation = "all pages"

// wideTag names a page by a 64-bit block number. The upper half takes the
// place of the fork, which keeps pages distinct without inventing relations.
func wideTag(file mapping.RelFile, block uint64) mapping.Tag {
	return mapping.Tag{RelFile: file, Fork: uint32(block >> 32), Block: uint32(block)}
}

// wideBlock is the inverse of wideTag.
func wideBlock(tag mapping.Tag) uint64 { return uint64(tag.Fork)<<32 | uint64(tag.Block) }

func (t *tally) tooManyReferences() error {
	return pastLimit(t.limits.MaxReferences, "references", flagMaxReferences)
}

func (t *tally) tooManyPages() error {
	return pastLimit(t.limits.MaxPages, "distinct pages", flagMaxPages)
}

func pastLimit(limit int64, of, flag string) error {
	return fmt.Errorf("the trace passes the limit of %d %s; raise it with --%s, or read a prefix with --%s N", limit, of, flag, flagFirst)
}
