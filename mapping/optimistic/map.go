package optimistic

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
	// Hash replaces the default hash, which is faster than any call. A [Map] calls
	// it from many goroutines. Growth calls it for every stored key while other
	// writers wait, so it must not write to the table. If it panics, the contents
	// stay as they were.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

func (r *reader[K]) init(c Config[K]) (err error) {
	if r.hasher, err = key.NewHasher(c.Hash, c.Seed); err != nil {
		return err
	}
	entries, err := common.Presize("optimistic", c.Capacity)
	if err != nil {
		return err
	}
	headers, words := lengths[K](entries)
	err = common.CheckHint("optimistic", c.Capacity, common.ArrayBytes[header[K]](headers), common.ArrayBytes[uint64](words))
	if err != nil {
		return err
	}
	r.current.Store(newTable[K](entries))
	return nil
}

// A Map is a [mapping.Shared] table.
type Map[K comparable] struct {
	reader[K]
	// counts add up to the number of entries. A key's hash picks its count, so
	// that writers seldom meet and no count is ever negative.
	counts []count
	// growing is held while the table is copied.
	growing sync.Mutex
}

type count struct {
	n int64
	_ [56]byte // the rest of a cache line
}

// New returns an empty table that is safe for concurrent use.
func New[K comparable](c Config[K]) (*Map[K], error) {
	m := &Map[K]{counts: make([]count, min(64, 2<<bits.Len(uint(runtime.GOMAXPROCS(0)))))}
	if err := m.init(c); err != nil {
		return nil, err
	}
	return m, nil
}

// SafeForConcurrentUse marks the table as [mapping.Shared].
func (m *Map[K]) SafeForConcurrentUse() {}

// Len returns the number of entries. It is exact unless writes overlap it, and
// then may be off by one for each. It is never negative.
func (m *Map[K]) Len() int {
	n := int64(0)
	for i := range m.counts {
		n += atomic.LoadInt64(&m.counts[i].n)
	}
	return int(n)
}

func (m *Map[K]) count(h hash[K], change int64) {
	atomic.AddInt64(&m.counts[int(h>>16)&(len(m.counts)-1)].n, change)
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	w := key.Load(k)
	h := hash[K](m.hasher.Sum(w))
	if m.hasher.Func != nil {
		w, h = m.split(k)
	}
	for try := 0; ; try++ {
		t := m.current.Load()
		home := t.home(h)
		b := t.headerAt(home)
		t.touch(home, t.width())
		if !b.tryLock(b.loadState()) { // O5
			m.wait(t, try)
			continue
		}
		if b.matching(h.mark()) != 0 || h.mayHaveSpilled(b.loadState()) {
			if mapped, _ := t.find(w, h); mapped != mapping.NoSlot {
				b.unlock()
				return mapped, mapping.Exists
			}
		}
		if b.empty() != 0 {
			m.put(t, home, w, h, slot)
			return slot, mapping.Inserted
		}
		// Adding up the counts is slow, so only an insert that must spill does it.
		crowded := t.crowded(m.Len())
		spilled := !crowded && m.spill(t, home, w, h, slot)
		b.unlock()
		switch {
		case spilled:
			return slot, mapping.Inserted
		case crowded:
			m.grow(t)
		default:
			m.wait(t, try)
		}
	}
}

// put writes an entry to a locked bucket that has room, and unlocks it.
func (m *Map[K]) put(t *table[K], bucket uintptr, w key.Words, h hash[K], slot mapping.Slot) {
	width, b := t.width(), t.headerAt(bucket)
	way := b.empty().first()
	m.count(h, 1)
	e := t.entryAt(bucket, way, width)
	e.store(w, lastLane(w, width), slot, width)
	pause[K](beforeMark)
	atomic.StoreUint64(&b.marks, b.withMark(way, h.mark())) // O1
	b.unlock()
}

// spill puts an entry in the first bucket after its home that has room and is
// not locked (O5), and reports whether there was one.
func (m *Map[K]) spill(t *table[K], home uintptr, w key.Words, h hash[K], slot mapping.Slot) bool {
	for bucket := t.next(home); bucket != home; bucket = t.next(bucket) {
		b := t.headerAt(bucket)
		if b.empty() == 0 || !b.tryLock(b.loadState()) {
			continue
		}
		if b.empty() == 0 { // It filled before we had the lock.
			b.unlock()
			continue
		}
		t.updatePath(h, bucket, h.withSpill)
		m.put(t, bucket, w, h, slot)
		return true
	}
	return false
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	w := key.Load(k)
	h := hash[K](m.hasher.Sum(w))
	if m.hasher.Func != nil {
		w, h = m.split(k)
	}
	for try := 0; ; try++ {
		t := m.current.Load()
		t.touch(t.home(h), t.width())
		slot, at := t.find(w, h)
		if slot == mapping.NoSlot {
			return slot, false
		}
		pause[K](beforeLock)
		// Locking from the state that the search saw proves that the entry is
		// still there (O2).
		b := t.headerAt(at.bucket)
		if !b.tryLock(at.state) {
			m.wait(t, try)
			continue
		}
		atomic.StoreUint64(&b.marks, b.withoutMark(at.way)) // O1
		pause[K](afterUnmark)
		b.unlockWithNewVersion()
		m.count(h, -1)
		if at.bucket != t.home(h) {
			t.updatePath(h, at.bucket, h.withoutSpill)
		}
		return slot, true
	}
}

// updatePath changes the state of each bucket that an entry spills past on its
// way to the given one (O4).
func (t *table[K]) updatePath(h hash[K], end uintptr, change func(state uint64) uint64) {
	for bucket := t.home(h); bucket != end; {
		state := &t.headerAt(bucket).state
		if old := atomic.LoadUint64(state); atomic.CompareAndSwapUint64(state, old, change(old)) {
			bucket = t.next(bucket)
		}
	}
}

// wait holds back a writer that met a lock in t, and holds none itself. If t is
// being copied, it sleeps until that is over.
func (m *Map[K]) wait(t *table[K], try int) {
	if t.retired.Load() {
		m.growing.Lock()
		defer m.growing.Unlock()
		return
	}
	backOff(try)
}

// backOff lets a few tries follow at once, since a lock is held for
// nanoseconds. After that its holder is probably off the CPU, and needs ours.
func backOff(try int) {
	const eagerTries = 16
	if try >= eagerTries {
		runtime.Gosched()
	}
}
