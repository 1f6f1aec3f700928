package trace

import (
	"context"

	"github.com/bufmap/bufmap/mapping"
)

// A Profile knows how a trace fares under LRU, for every pool size.
type Profile struct {
	Summary
	hits []int64 // hits[n] is the hits of a pool of n+1 frames; one entry a page
}

// Inspect profiles a trace in one pass. Its memory follows the distinct pages,
// however many references there are.
func Inspect(ctx context.Context, s Source, o Options) (*Profile, error) {
	var stack lruStack
	summary, err := read(ctx, s, o, func(page uint32, _ mapping.Tag) { stack.touch(page) })
	if err != nil {
		return nil, err
	}
	return newProfile(summary, stack.depths), nil
}

// Profile returns what Inspect would for the same source.
func (t *Trace) Profile() *Profile {
	var stack lruStack
	for _, page := range t.Refs {
		stack.touch(page)
	}
	return newProfile(t.Summary, stack.depths)
}

// newProfile sums the histogram in place: a reference found at depth d hits in
// every pool of more than d frames.
func newProfile(summary Summary, depths []int64) *Profile {
	for d := 1; d < len(depths); d++ {
		depths[d] += depths[d-1]
	}
	return &Profile{Summary: summary, hits: depths}
}

// Misses returns the exact misses of an LRU pool that starts empty.
func (p *Profile) Misses(frames int) int64 {
	frames = min(frames, len(p.hits))
	if frames <= 0 {
		return p.References
	}
	return p.References - p.hits[frames-1]
}
