package bufpool

import "sync/atomic"

// Stats counts what a pool has done since New, and what it holds now. Only the
// last three counts ever fall.
type Stats struct {
	// Hits is the calls of Get and View that were served without a read of their own.
	// While fetches are running it is approximate.
	Hits int64
	// Misses is the reads that fetches asked of the store, failed ones included.
	Misses int64
	// Evictions is the pages that gave up their frame to another.
	Evictions int64
	// Writes is the pages written.
	Writes int64
	// EvictionWrites is those of Writes that a fetch had to make itself, and
	// Swept is the frames that fetches moved the policy's hand past. The background
	// writer is there to keep both low.
	EvictionWrites, Swept int64
	// FailedWrites is the writes that the store or FlushLog refused, the
	// background writer's included. One that its context ended is not.
	FailedWrites int64
	// Prefetched is the pages that Prefetch has read. They are not among Misses.
	Prefetched int64

	// Frames is the pool's size. Dirty is the frames with changes that the store
	// lacks, and Pinned those that callers have pinned or are viewing.
	Frames, Dirty, Pinned int64
}

type counters struct {
	// hits lacks those that are still in the frames' states and on the board, and
	// so can be negative: see Get.
	hits                                 atomic.Int64
	hitsReported                         atomic.Uint64
	misses, evictions, swept, prefetched atomic.Int64
	writes, evictionWrites, failedWrites atomic.Int64
	lastResorts                          atomic.Uint64 // scattered: see anyIdle
}

// Stats returns the pool's counts. It reads every frame's header, since hits are
// counted there.
func (p *Pool[K]) Stats() Stats {
	c := &p.counts
	stats := Stats{
		Misses:         c.misses.Load(),
		Evictions:      c.evictions.Load(),
		EvictionWrites: c.evictionWrites.Load(),
		Writes:         c.writes.Load(),
		Swept:          c.swept.Load(),
		FailedWrites:   c.failedWrites.Load(),
		Prefetched:     c.prefetched.Load(),
		Frames:         p.size.settled.Load(),
	}
	// In this order a fold that comes between is missed, not counted twice.
	hits := c.hits.Load()
	for place := range p.board.places() {
		hits += int64(place >> viewShift)
	}
	frames, posts := p.frames(), p.board.posts()
	for i := range frames {
		s := frames[i].state()
		hits += s.hits()
		if s.any(valid) && s.any(dirty|writing) {
			stats.Dirty++
		}
		if s.pins() > 0 || posts[frames[i].slot] > 0 {
			stats.Pinned++
		}
	}
	stats.Hits = int64(raiseTo(&c.hitsReported, uint64(max(hits, 0))))
	return stats
}

// foldHits moves f's hits to the pool's total, if their pile is high.
func (p *Pool[K]) foldHits(f *frame) {
	for s := f.state(); s.any(hitsHigh); s = f.state() {
		if f.swap(s, s&^hitBits) {
			p.counts.hits.Add(s.hits())
		}
	}
}
