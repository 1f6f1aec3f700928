package policy

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/mapping"
)

// maxUsage is the ceiling of the clock's usage counts.
const maxUsage = 5

// A clock is PostgreSQL's clock sweep. The hand goes round the frames, lowering
// each count by one, and stops at a frame whose count is zero already. It passes a
// frame that is in use without lowering its count. It takes no lock.
type clock struct {
	frameArrays
	usage  Usage
	status func(mapping.Slot) Status
	frames atomic.Uint64
	hand   atomic.Uint64 // frames passed since the start
}

// NewClock is the [Constructor] of PostgreSQL's clock sweep.
func NewClock(frames, maxFrames int, status func(mapping.Slot) Status) Policy {
	c := &clock{status: status}
	c.arrays = arena.NewArrays(frames, maxFrames)
	c.usage = c.newUsage(maxUsage)
	c.Resize(frames)
	return c
}

func (c *clock) Usage() Usage { return c.usage }

func (c *clock) Admit(frame mapping.Slot, _ uint64, origin Origin) {
	if origin == Scanned {
		c.Forget(frame)
	} else { // A prefetched page too, or it would go before those that have been read.
		c.usage.counts[frame].Store(1)
	}
}

func (c *clock) Evict(frame mapping.Slot, _ uint64) { c.Forget(frame) }
func (c *clock) Forget(frame mapping.Slot)          { c.usage.counts[frame].Store(0) }
func (c *clock) Cold(frame mapping.Slot) bool       { return c.usage.counts[frame].Load() == 0 }
func (c *clock) Resize(frames int)                  { c.frames.Store(uint64(frames)) }

func (c *clock) Move(from, to mapping.Slot)    { c.usage.move(from, to) }
func (c *clock) Heat(frame mapping.Slot) uint8 { return uint8(c.usage.counts[frame].Load()) }

// NewBatch puts nothing off, since the clock has no lock to spare.
func (c *clock) NewBatch() Batch { return Unbatched{c} }

// Next gives up after a whole lap of frames above the limit, or when hits raise
// the counts as fast as it lowers them. A prefetch, which wants a clean frame, must not
// search a whole pool, so for that a sweep's worth of frames stands for the lap.
func (c *clock) Next(limit Status) (_ mapping.Slot, passed int) {
	frames := c.frames.Load()
	mostBarred := frames
	if limit == Clean {
		mostBarred = min(frames, runLength*runsPerSweep)
	}
	for barred := uint64(0); barred < mostBarred && uint64(passed) < (maxUsage+1)*frames; {
		frame := mapping.Slot((c.hand.Add(1) - 1) % frames)
		passed++
		switch {
		case c.status(frame) > limit:
			barred++
		case c.Cold(frame):
			return frame, passed
		default:
			barred = 0
			c.age(frame, 1)
		}
	}
	return mapping.NoSlot, passed
}

// age lowers a usage count, unless it is touched meanwhile.
func (c *clock) age(frame mapping.Slot, by uint32) {
	count := &c.usage.counts[frame]
	n := count.Load()
	count.CompareAndSwap(n, n-min(n, by))
}

// Among takes the first of the least used. For a page that was demanded it lowers
// the others' counts, as the laps of a hand would have on the way there.
func (c *clock) Among(bank []mapping.Slot, limit Status, origin Origin) mapping.Slot {
	victim, least := mapping.NoSlot, uint32(maxUsage+1)
	for _, frame := range bank {
		if n := c.usage.counts[frame].Load(); n < least && c.status(frame) <= limit {
			victim, least = frame, n
		}
	}
	if victim == mapping.NoSlot || least == 0 || origin != Demanded {
		return victim
	}
	for _, frame := range bank {
		if c.status(frame) != InUse {
			c.age(frame, least)
		}
	}
	return victim
}
