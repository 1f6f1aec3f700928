package replay

import (
	"context"
	"math"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/mapping"
)

const noPage = math.MaxUint32

// A pool knows which frame holds which of a trace's pages. It starts empty.
type pool struct {
	trace  *Trace
	frames int
	// lastIn has the frame that each page was last in. An eviction leaves it as it is,
	// which in a large trace saves a wait for memory.
	lastIn    []mapping.Slot
	pageIn    []uint32 // by frame; there are no more of these than pages
	replacer  replacer
	preloaded uint32 // a sum of what preload read, which keeps the compiler from dropping the reads
}

func newPool(t *Trace, frames int, policy Policy) *pool {
	p := &pool{
		trace: t, frames: frames,
		lastIn: hugepage.Make[mapping.Slot](len(t.Tags)), pageIn: hugepage.Make[uint32](min(frames, len(t.Tags))),
	}
	for frame := range p.pageIn {
		p.pageIn[frame] = noPage
	}
	p.replacer = policy.new(p)
	return p
}

// frameOf returns the page's frame, or NoSlot.
func (p *pool) frameOf(page uint32) mapping.Slot {
	if frame := p.lastIn[page]; p.pageIn[frame] == page {
		return frame
	}
	return mapping.NoSlot
}

// play plays the event at an index. It returns the page that left the pool, or
// noPage, and whether the event was a miss.
func (p *pool) play(at int, bank []mapping.Slot) (left uint32, missed bool) {
	page, kind := p.trace.Refs[at], p.trace.Kind(at)
	frame := p.frameOf(page)
	switch {
	case kind == trace.Drop && frame != mapping.NoSlot:
		p.replacer.drop(at, frame)
		p.pageIn[frame] = noPage
		return page, false
	case kind == trace.Drop:
		return noPage, false
	case frame != mapping.NoSlot:
		p.replacer.hit(at, frame)
		return noPage, false
	}
	frame = p.replacer.miss(at, bank)
	left = p.pageIn[frame]
	p.lastIn[page], p.pageIn[frame] = frame, page
	return left, kind.CanMiss()
}

// batch is the events that are preloaded together.
const batch = 64

// preload brings what the next few events will need into the processor's cache. Here
// the cache misses overlap, which they cannot between a policy's atomic operations.
func (p *pool) preload(at int) {
	pages := p.trace.Refs[at:min(at+batch, len(p.trace.Refs))]
	var sum uint32
	for _, page := range pages {
		sum += p.pageIn[p.lastIn[page]]
	}
	if w, ok := p.replacer.(preloader); ok {
		sum += w.preload(pages)
	}
	p.preloaded += sum
}

// stride is the events that are played between looks at the context.
const stride = 1 << 16

// A Count asks for the misses of one pool with no banks.
type Count struct {
	Policy Policy
	Frames int
	// From is the index of the first event that counts.
	From int
	// Missed, if it is set, is told the page of each miss that counts.
	Missed func(page uint32)
	// Played, if it is set, is told now and then how many more events are done.
	Played func(events int)
}

// Misses plays the whole trace.
func (c Count) Misses(ctx context.Context, t *Trace) (misses int64, err error) {
	p := newPool(t, c.Frames, c.Policy)
	for start := 0; start < len(t.Refs); start += stride {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		end := min(start+stride, len(t.Refs))
		for at := start; at < end; at++ {
			if at%batch == 0 {
				p.preload(at)
			}
			if _, missed := p.play(at, nil); missed && at >= c.From {
				if misses++; c.Missed != nil {
					c.Missed(t.Refs[at])
				}
			}
		}
		if c.Played != nil {
			c.Played(end - start)
		}
	}
	return misses, nil
}
