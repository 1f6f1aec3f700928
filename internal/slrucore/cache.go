package slrucore

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/bank"
)

// noPage is the latest page of a cache that has none.
const noPage = -1

// A Cache is an SLRU. Package slru documents the methods that it shares.
type Cache struct {
	// Hits read these fields, so nothing that is written often lies among them.
	banks    []bankState
	pages    bank.Table[int64]
	closed   atomic.Bool
	readOnly bool
	latches  []latch
	files    *store
	precedes func(a, b int64) bool
	_        gap

	latest atomic.Int64
	// fence is the truncation under way, if there is one.
	fence atomic.Pointer[truncation]
	// maintenance keeps Flush, Truncate and Close apart.
	maintenance sync.Mutex
}

// Open returns an empty cache over the configured folder.
func Open(config Config) (*Cache, error) {
	config, err := config.settled()
	if err != nil {
		return nil, err
	}
	c := &Cache{readOnly: config.ReadOnly, precedes: config.Precedes}
	if err := c.makeBanks(config); err != nil {
		return nil, err
	}
	var segments []int64
	if c.files, segments, err = openStore(config); err != nil {
		return nil, err
	}
	c.latest.Store(c.files.findLatest(segments, c.precedes))
	return c, nil
}

func (c *Cache) makeBanks(config Config) (err error) {
	c.banks = make([]bankState, config.Buffers/config.BankSize)
	c.latches = make([]latch, config.Locks)
	c.pages = bank.New[int64](bank.Config{
		Banks: len(c.banks), Ways: config.BankSize, Scalar: config.Scalar, Apart: true,
	})
	stride := config.BankSize + gapSlots
	slots := make([]slot, len(c.banks)*stride)
	for i := range c.banks {
		b := &c.banks[i]
		b.number = i
		b.slots = slots[i*stride:][:config.BankSize]
		b.latch = &c.latches[i%len(c.latches)]
		b.ioDone.L = b.latch
		b.clock = &b.ownClock
		if config.OneClock {
			b.clock = c.banks[0].clock
		}
		if config.NewIndex != nil {
			if b.index, err = config.NewIndex(); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetLatest names the page that is never evicted.
func (c *Cache) SetLatest(page int64) { c.latest.Store(page) }

// Stats counts a cache's work since Open.
type Stats struct{ Hits, Reads, Writes int64 }

// Stats sums the counters of all latches, without taking any.
func (c *Cache) Stats() Stats {
	var s Stats
	for i := range c.latches {
		l := &c.latches[i]
		s.Hits += l.hits.Load()
		s.Reads += l.reads.Load()
		s.Writes += l.writes.Load()
	}
	return s
}

// Traffic says how the writes to shared words were spread, which, unlike their
// cost, does not depend on the number of cores.
type Traffic struct {
	// HottestLock is the number of hits and reads under the busiest latch.
	HottestLock int64
	// Ticks is the number of writes to recency counters, and HottestClock the
	// number to the busiest one.
	Ticks, HottestClock int64
}

// Traffic returns the traffic since Open.
func (c *Cache) Traffic() Traffic {
	var t Traffic
	for i := range c.latches {
		l := &c.latches[i]
		t.HottestLock = max(t.HottestLock, l.hits.Load()+l.reads.Load())
	}
	for i := range c.banks {
		ticks := c.banks[i].ownClock.Load()
		t.Ticks += ticks
		t.HottestClock = max(t.HottestClock, ticks)
	}
	return t
}
