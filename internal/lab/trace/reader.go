package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// A Reader is an open trace whose format is known. Call [Reader.Load] or
// [Reader.Profile], once, and then [Reader.Close].
type Reader struct {
	content content
	in      *input
	out     *tally
	parse   parser
}

// Open reads as much of a source as it takes to recognize the format.
func Open(ctx context.Context, s Source, o Options) (*Reader, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o = o.withDefaults()
	content, err := s.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name(), err)
	}
	in := newInput(ctx, s.name(), content, o.MaxLine)
	r := &Reader{content: content, in: in, out: newTally(in, o)}
	if r.out.format, r.parse, err = recognize(in, o, &r.out.filter); err != nil {
		r.Close()
		return nil, r.locate(err)
	}
	return r, nil
}

// Close releases the source.
func (r *Reader) Close() { r.content.close() }

// MayBePostgres reports whether the format is one in which [Summary.Postgres] can be set.
func (r *Reader) MayBePostgres() bool {
	return r.out.format == formatStrace || r.out.format == formatTags
}

// Load opens a source, and reads it whole.
func Load(ctx context.Context, s Source, o Options) (*Trace, error) {
	r, err := Open(ctx, s, o)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Load()
}

// Load reads the whole trace into memory. It has at least one reference.
func (r *Reader) Load() (*Trace, error) {
	t := new(Trace)
	summary, err := r.read(func(e event) {
		if int(e.page) == len(t.Tags) {
			t.Tags = append(t.Tags, e.tag)
		}
		t.Kinds = appendSparse(t.Kinds, len(t.Refs), e.kind)
		t.Clients = appendSparse(t.Clients, len(t.Refs), e.client)
		t.Refs = append(t.Refs, e.page)
	})
	if err != nil {
		return nil, err
	}
	t.Summary, t.legend = summary, r.out.legend
	return t, nil
}

// appendSparse appends to a list of n values, which is nil while all are zero.
func appendSparse[T Kind | uint32](list []T, n int, value T) []T {
	if list == nil {
		if value == 0 {
			return nil
		}
		list = make([]T, n)
	}
	return append(list, value)
}

// read calls visit for each event of the trace.
func (r *Reader) read(visit func(event)) (Summary, error) {
	in, out := r.in, r.out
	out.visit = visit
	err := r.parse(in, out)
	if err == nil {
		err = out.expandRuns()
	}
	switch {
	case err != nil && !errors.Is(err, errPrefixRead):
		return Summary{}, r.locate(err)
	case out.references == 0:
		return Summary{}, r.locate(cmp.Or(out.filter.blame(in), fmt.Errorf("this %s trace ends without a page reference", out.format)))
	}
	return Summary{
		Name:            in.name,
		Format:          out.format,
		References:      out.references,
		Pages:           out.pages,
		Relations:       int64(len(out.relations)),
		PageSize:        out.pageSize.bytes,
		PageSizeAssumed: out.pageSize.assumed,
		Warnings:        append(out.caveats(), in.warnings()...),
		SizingCaveat:    out.sizingCaveat(),
		Postgres:        out.isPostgres || out.format == formatTags,
		HidesHits:       out.format == formatStrace,
		HidesNewPages:   out.isPostgres && !out.showsWrites || out.format == formatTags,
	}, nil
}

// locate adds the trace's name and line to an error. After a cancellation it returns
// the cause of that instead.
func (r *Reader) locate(err error) error {
	if r.in.ctx.Err() != nil {
		return fmt.Errorf("%s: %w", r.in.name, context.Cause(r.in.ctx))
	}
	return fmt.Errorf("%s: %w", r.in.position(), err)
}
