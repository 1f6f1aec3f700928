package trace

import (
	"context"
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/mapping"
)

// A Summary describes what was read.
type Summary struct {
	Name       string // the path, or words that stand for a source without one
	Format     string // the name of one of Formats
	References int64
	Pages      int64    // distinct
	Relations  int64    // distinct; 1 in a format that has none
	Warnings   []string // each starts with Name
}

// A Trace is a sequence of page references, held in memory.
type Trace struct {
	Summary
	Tags []mapping.Tag // the distinct pages, in order of first use
	Refs []uint32      // indexes into Tags, in file order
}

// Load reads a whole trace. It has at least one reference.
func Load(ctx context.Context, s Source, o Options) (*Trace, error) {
	t := new(Trace)
	summary, err := read(ctx, s, o, func(page uint32, tag mapping.Tag) {
		if int(page) == len(t.Tags) {
			t.Tags = append(t.Tags, tag)
		}
		t.Refs = append(t.Refs, page)
	})
	if err != nil {
		return nil, err
	}
	t.Summary = summary
	return t, nil
}

// read calls visit for each reference, with pages numbered from 0 in order of
// first use.
func read(ctx context.Context, s Source, o Options, visit func(page uint32, tag mapping.Tag)) (Summary, error) {
	if err := o.Check(); err != nil {
		return Summary{}, err
	}
	o = o.withDefaults()
	name := s.name()
	content, err := s.open(ctx)
	if err != nil {
		return Summary{}, fmt.Errorf("%s: %w", name, err)
	}
	defer content.close()

	in := newInput(ctx, name, content.Reader, o.MaxLine)
	out := newTally(in, o, visit)
	format, parse, err := recognize(in, o)
	if err == nil {
		err = parse(in, out)
	}
	if err == nil {
		err = out.expandRuns()
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return Summary{}, fmt.Errorf("%s: %w", name, context.Cause(ctx))
	case err != nil && !errors.Is(err, errPrefixRead):
		return Summary{}, fmt.Errorf("%s: %w", in.position(), err)
	case out.references == 0:
		return Summary{}, fmt.Errorf("%s: this %s trace ends without a page reference", in.position(), format)
	}
	return Summary{
		Name:       name,
		Format:     format,
		References: out.references,
		Pages:      int64(len(out.pages)),
		Relations:  int64(len(out.relations)),
		Warnings:   in.warnings(),
	}, nil
}
