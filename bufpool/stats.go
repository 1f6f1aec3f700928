package bufpool

import "sync/atomic"

// Stats counts what a pool has done since New. No count ever falls.
type Stats struct {
	// Hits is the calls of Get that were served without a read of their own.
	// While fetches are running it is approximate.
	Hits int64
	// Misses is the reads asked of the store, failed ones included.
	Misses int64
	// Evictions is the pages that gave up their frame to another.
	Evictions int64
	// Writes is the pages written.
	Writes int64
	// EvictionWrites is those of Writes that a fetch had to make itself, and
	// Swept is the frames that fetches moved the clock hand past. The background
	// writer is there to keep both low.
	EvictionWrites, Swept int64
	// FailedWrites is the writes that the store or FlushLog refused, the
	// background writer's included.
	FailedWrites int64
}

type counters struct {
	// hits lacks those that are still in the frames' states, and so can be
	// negative: see retract.
	hits                                 atomic.Int64
	hitsReported                         atomic.Uint64
	misses, evictions, swept             atomic.Int64
	writes, evictionWrites, failedWrites atomic.Int64
}

// Stats returns the pool's counts. It reads every frame's header, since hits are
// counted there.
func (p *Pool[K]) Stats() Stats {
	c := &p.counts
	// In this order a fold that comes between is missed, not counted twice.
	hits := c.hits.Load()
	for i := range p.frames {
		hits += p.frames[i].state().hits()
	}
	return Stats{
		Hits:           int64(raiseTo(&c.hitsReported, uint64(max(hits, 0)))),
		Misses:         c.misses.Load(),
		Evictions:      c.evictions.Load(),
		EvictionWrites: c.evictionWrites.Load(),
		Writes:         c.writes.Load(),
		Swept:          c.swept.Load(),
		FailedWrites:   c.failedWrites.Load(),
	}
}

// raiseTo makes n at least floor, and returns it.
func raiseTo(n *atomic.Uint64, floor uint64) uint64 {
	for {
		if old := n.Load(); old >= floor || n.CompareAndSwap(old, floor) {
			return max(old, floor)
		}
	}
}
