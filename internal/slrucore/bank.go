package slrucore

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/bank"
	"github.com/bufmap/bufmap/internal/lwlock"
)

// A gap keeps what lies before and after it on different cache lines, wherever
// the allocator puts them. It is two lines long, as some processors fetch pairs.
type gap [2 * lwlock.CacheLine]byte

// gapSlots is the number of unused slots that make a gap between two banks.
const gapSlots = int(unsafe.Sizeof(gap{})/unsafe.Sizeof(slot{})) + 1

// A latch is a lock with the counters of the banks under it. A hit has the
// lock's cache line already, so counting there costs no second transfer.
type latch struct {
	lwlock.Unpadded
	hits, reads, writes atomic.Int64
	_                   gap
}

// without runs wait with the latch, which is held exclusively, let go (rule 1).
func (l *latch) without(wait func()) {
	l.Unlock()
	defer l.Lock()
	wait()
}

// A bankState is all of a bank but its page numbers, which are in Cache.pages.
type bankState struct {
	latch  *latch
	number int
	slots  []slot
	index  Index         // nil unless a hash table replaces the scan
	clock  *atomic.Int64 // ownClock, or with Config.OneClock the first bank's
	// ioDone is signalled whenever an I/O of one of the slots ends.
	ioDone sync.Cond
	_      gap

	// ownClock lies apart, so that a tick does not take away the fields that
	// other cores read on their way to the latch.
	ownClock atomic.Int64
	_        gap
}

type ioState uint8

const (
	idle ioState = iota
	reading
	writing
)

type buffer = [PageSize]byte

type slot struct {
	// stamp is the clock at the last use. Hits set it under a shared latch.
	stamp atomic.Int64
	data  *buffer // allocated at first use, so an idle cache costs little
	io    ioState
	dirty bool
}

func (c *Cache) bankOf(page int64) *bankState {
	return &c.banks[uint64(page)%uint64(len(c.banks))]
}

// find returns the way of b that holds page, or -1.
func (c *Cache) find(b *bankState, page int64) int {
	if b.index != nil {
		return b.index.Find(page)
	}
	return c.pages.Find(b.number, page, bank.MarkOf(uint64(page)))
}

// install gives an empty way to page.
func (c *Cache) install(b *bankState, way int, page int64) {
	c.pages.Put(b.number, way, page, bank.MarkOf(uint64(page)))
	if b.index != nil {
		b.index.Add(page, way)
	}
	s := &b.slots[way]
	if s.data == nil {
		s.data = new(buffer)
	}
	s.stamp.Store(b.clock.Add(1))
}

// discard empties a way that is in use, whatever changes it holds.
func (c *Cache) discard(b *bankState, way int) {
	if b.index != nil {
		b.index.Remove(c.pageAt(b, way))
	}
	c.pages.Clear(b.number, way)
	b.slots[way].dirty = false
}

// pageAt returns the page in a way, or noPage.
func (c *Cache) pageAt(b *bankState, way int) int64 {
	if page, used := c.pages.At(b.number, way); used {
		return page
	}
	return noPage
}

// touch makes s the newest slot. If it is already, nothing is written, so
// readers of one hot page do not pass the clock's cache line round. No two
// ticks are equal and the clock never wraps, so ages never tie.
func (b *bankState) touch(s *slot) {
	if s.stamp.Load() != b.clock.Load() {
		s.stamp.Store(b.clock.Add(1))
	}
}

// oldest returns the least recently used way of a full bank that may be
// evicted, or -1 (rules 2 and 4).
func (c *Cache) oldest(b *bankState) int {
	latest := c.latest.Load()
	victim, oldest := -1, int64(math.MaxInt64)
	for way := range b.slots {
		s := &b.slots[way]
		if stamp := s.stamp.Load(); stamp < oldest && s.io == idle && c.pageAt(b, way) != latest {
			victim, oldest = way, stamp
		}
	}
	return victim
}

// eachBank calls visit for one bank after another, with its latch held
// exclusively.
func (c *Cache) eachBank(visit func(*bankState)) {
	for i := range c.banks {
		func(b *bankState) {
			b.latch.Lock()
			defer b.latch.Unlock()
			visit(b)
		}(&c.banks[i])
	}
}

// drain waits for the I/O of the chosen pages. The caller has seen to it that
// no more starts.
func (c *Cache) drain(chosen func(page int64) bool) {
	c.eachBank(func(b *bankState) {
		for way := range b.slots {
			for b.slots[way].io != idle && chosen(c.pageAt(b, way)) {
				b.ioDone.Wait()
			}
		}
	})
}
