package trace

import "context"

// A Profile knows how a trace fares under LRU, for every pool size. A new or
// prefetched page takes a frame and is no miss. Rings and drops are ignored.
type Profile struct {
	Summary
	reads int64   // the references that can miss
	hits  []int64 // hits[n] is the hits of a pool of n+1 frames; one entry a page
}

// Inspect profiles a trace in one pass. Its memory follows the distinct pages,
// however many references there are.
func Inspect(ctx context.Context, s Source, o Options) (*Profile, error) {
	var p profiler
	summary, _, err := read(ctx, s, o, func(e event) { p.play(e.page, e.kind) })
	if err != nil {
		return nil, err
	}
	return p.profile(summary), nil
}

// Profile returns what Inspect would for the same source.
func (t *Trace) Profile() *Profile { return t.ProfileFrom(0) }

// ProfileFrom plays every one of Refs, and counts the misses from Refs[start] on.
func (t *Trace) ProfileFrom(start int) *Profile {
	var p profiler
	for i, page := range t.Refs {
		p.warming = i < start
		p.play(page, t.Kind(i))
	}
	return p.profile(t.Summary)
}

// A profiler counts the reads that find their page at each depth of an LRU stack.
type profiler struct {
	stack   lruStack
	warming bool
	reads   int64
	depths  []int64
}

func (p *profiler) play(page uint32, kind Kind) {
	if kind == Drop {
		return
	}
	depth, seen := p.stack.touch(page)
	if !seen {
		p.depths = append(p.depths, 0)
	}
	if kind.CanMiss() && !p.warming {
		p.reads++
		if seen {
			p.depths[depth]++
		}
	}
}

// profile sums the histogram in place: a read at depth d hits in every pool of
// more than d frames.
func (p *profiler) profile(summary Summary) *Profile {
	for d := 1; d < len(p.depths); d++ {
		p.depths[d] += p.depths[d-1]
	}
	return &Profile{Summary: summary, reads: p.reads, hits: p.depths}
}

// Misses returns the exact misses of an LRU pool that starts empty.
func (p *Profile) Misses(frames int) int64 {
	frames = min(frames, len(p.hits))
	if frames <= 0 {
		return p.reads
	}
	return p.reads - p.hits[frames-1]
}
