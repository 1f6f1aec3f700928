package bufpool

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/lwlock"
)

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
	// hits lacks those that are still in the frames' states and in the hazard table,
	// and so can be negative: see Get.
	hits                                 atomic.Int64
	hitsReported                         atomic.Uint64
	prefetched                           atomic.Int64
	writes, evictionWrites, failedWrites atomic.Int64
	stripes                              [16]missCounters
}

// missCounters are striped, so that cores that miss together share no cache line.
type missCounters struct {
	_                        [2*lwlock.CacheLine - 24]byte
	misses, evictions, swept atomic.Int64
}

func (c *counters) mine() *missCounters { return &c.stripes[myStripe(len(c.stripes))] }

// Stats returns the pool's counts. It reads every frame's header, since hits are
// counted there.
func (p *Pool[K]) Stats() Stats {
	c := &p.counts
	stats := Stats{
		EvictionWrites: c.evictionWrites.Load(),
		Writes:         c.writes.Load(),
		FailedWrites:   c.failedWrites.Load(),
		Prefetched:     c.prefetched.Load(),
		Frames:         p.size.reported.Load(),
	}
	for i := range c.stripes {
		stripe := &c.stripes[i]
		stats.Misses += stripe.misses.Load()
		stats.Evictions += stripe.evictions.Load()
		stats.Swept += stripe.swept.Load()
	}
	// In this order hits that move to the total meanwhile are missed, not counted twice.
	hits := c.hits.Load()
	for entry := range p.hazards.entries() {
		hits += int64(entry >> viewShift)
	}
	frames, views := p.frames(), p.hazards.counts()
	for i := range frames {
		s := frames[i].state()
		hits += s.hits()
		if s.has(valid) && s.has(dirty|writing) {
			stats.Dirty++
		}
		if s.pins() > 0 || views[frames[i].slot] > 0 {
			stats.Pinned++
		}
	}
	stats.Hits = int64(storeMax(&c.hitsReported, uint64(max(hits, 0))))
	return stats
}
