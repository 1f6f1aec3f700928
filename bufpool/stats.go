package bufpool

import (
	"iter"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
)

// Stats counts what a pool has done since New, and what it holds now. Only the
// last four counts ever fall.
type Stats struct {
	// Hits is the calls of Get and the Views of every kind that were served without a read of their own.
	// While fetches are running it is approximate.
	Hits int64
	// Misses is the pages that fetches, ViewEach and Prewarm read from the store, and the
	// reads of single pages by fetches that failed.
	Misses int64
	// Evictions is the pages that gave up their frame to another.
	Evictions int64
	// Writes is the pages written.
	Writes int64
	// EvictionWrites is those of Writes that a fetch had to make itself, which the background
	// writer is there to keep low. Swept is the frames that fetches moved the policy's hand past.
	EvictionWrites, Swept int64
	// FailedWrites is the writes that the store or FlushLog refused, the
	// background writer's included. One that its context ended is not.
	FailedWrites int64
	// Prefetched is the pages that Prefetch has read. They are not among Misses.
	Prefetched int64

	// Frames is the pool's size. Dirty is the frames with changes that the store
	// lacks, and Pinned those that callers have pinned or are viewing.
	Frames, Dirty, Pinned int64
	// Cached is the frames that hold a page.
	Cached int64
}

type counters struct {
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

func (c *counters) mine() *missCounters { return &c.stripes[frames.MyStripe(len(c.stripes))] }

// Stats returns the pool's counts. It reads every frame's header, since hits are
// counted there.
func (p *Pool[K]) Stats() Stats {
	c := &p.counts
	stats := Stats{
		EvictionWrites: c.evictionWrites.Load(),
		Writes:         c.writes.Load(),
		FailedWrites:   c.failedWrites.Load(),
		Prefetched:     c.prefetched.Load(),
		Frames:         p.reportedSize.Load(),
	}
	for i := range c.stripes {
		stripe := &c.stripes[i]
		stats.Misses += stripe.misses.Load()
		stats.Evictions += stripe.evictions.Load()
		stats.Swept += stripe.swept.Load()
	}
	hits, all, views := p.table.Hits(), p.table.All(), p.table.AllViews()
	for i := range all {
		s := all[i].State()
		hits += s.Hits()
		if isCached(s) {
			stats.Cached++
		}
		if s.IsUnwritten() {
			stats.Dirty++
		}
		if s.Pins() > 0 || views[all[i].Slot] > 0 {
			stats.Pinned++
		}
	}
	stats.Hits = int64(lwlock.StoreMax(&c.hitsReported, uint64(max(hits, 0))))
	return stats
}

// isCached reports whether a frame holds a page. Close gives up those that nobody needs.
func isCached(s state) bool {
	return s.Has(frames.Valid) && (!s.Has(frames.Closed) || s.Has(frames.Pinned|frames.Dirty|frames.Writing))
}

// PageInfo describes a cached page.
type PageInfo struct {
	// Dirty is set if the page has changes that the store lacks.
	Dirty bool
	// Pins is the Pages that are not yet released, and the Views and fetches under way.
	Pins int
}

// All yields the cached pages, in no order, and counts as no use of them. It holds
// nothing while it yields, so the loop may call the pool. It is no snapshot: a page that
// comes, goes or is moved by a shrink meanwhile may be left out, or yielded twice.
//
// After a Close that failed it yields the pages that are pinned or dirty.
func (p *Pool[K]) All() iter.Seq2[K, PageInfo] {
	return func(yield func(K, PageInfo) bool) {
		views := p.table.AllViews()
		for slot := range mapping.Slot(len(p.table.All())) {
			k, s := p.look(slot)
			info := PageInfo{Dirty: s.IsUnwritten(), Pins: s.Pins()}
			if views[slot] > 0 { // To count them costs too much for every frame.
				info.Pins += p.table.Views(p.table.At(slot))
			}
			if isCached(s) && !yield(k, info) {
				return
			}
		}
	}
}
