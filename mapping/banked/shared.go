package banked

import (
	"cmp"
	"iter"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A Shared table is a [mapping.Shared] that refuses a key whose bank is full. Each
// bank is under a reader-writer lock, and no call holds two locks. The hash is
// called before the lock is taken.
type Shared[K comparable] struct {
	table[K]
	partitions int
	// counts add up to the entries: bank b counts in b % counters. One count would
	// be a cache line that all writers share, and one for each bank would make Len slow.
	counts *[counters]count
}

const counters = 64

type count struct {
	entries int64
	_       [lwlock.CacheLine - 8]byte
}

// NewShared returns an empty table that is safe for concurrent use.
func NewShared[K comparable](c Config[K]) (*Shared[K], error) {
	t, err := newTable(c, int(unsafe.Sizeof(lwlock.Unpadded{})))
	if err != nil {
		return nil, err
	}
	return &Shared[K]{t, cmp.Or(c.Partitions, t.banks), new([counters]count)}, nil
}

// lock returns bank b's lock. Lock n is the header of bank n, so a bank that has its
// own lock gets that and its marks in one cache miss.
func (m *Shared[K]) lock(b int) *lwlock.Unpadded {
	if b >= m.partitions { // With a lock for each bank there is no need to divide.
		b = int(uint32(b) % uint32(m.partitions))
	}
	return (*lwlock.Unpadded)(m.keys.Header(b))
}

// count is called under the bank's lock, so that no count is ever negative.
func (m *Shared[K]) count(b int, change int64) {
	atomic.AddInt64(&m.counts[b%counters].entries, change)
}

// SafeForConcurrentUse marks the table as [mapping.Shared].
func (m *Shared[K]) SafeForConcurrentUse() {}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Shared[K]) Lookup(k K) (mapping.Slot, bool) {
	var hash uint64
	if m.hasher.Func == nil {
		hash = m.hasher.Sum(key.Load(k))
	} else {
		hash = m.hasher.Func(k)
	}
	b, mark := m.locate(hash)
	slot, lock := mapping.NoSlot, m.lock(b)
	lock.RLock()
	if way := m.keys.Find(b, k, mark); way >= 0 {
		slot = m.slots[b*m.ways+way]
	}
	lock.RUnlock()
	return slot, slot != mapping.NoSlot
}

// Insert maps k to slot unless k is mapped or its bank is full, and returns the
// slot now mapped. It panics if slot is NoSlot.
func (m *Shared[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	b, mark := m.locate(m.hasher.Hash(k))
	lock := m.lock(b)
	lock.Lock()
	slot, outcome := m.insert(b, mark, &k, slot)
	if outcome == mapping.Inserted {
		m.count(b, 1)
	}
	lock.Unlock()
	return slot, outcome
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Shared[K]) Delete(k K) (mapping.Slot, bool) {
	b, mark := m.locate(m.hasher.Hash(k))
	slot, lock := mapping.NoSlot, m.lock(b)
	lock.Lock()
	if way := m.keys.Find(b, k, mark); way >= 0 {
		slot = m.remove(b, way)
		m.count(b, -1)
	}
	lock.Unlock()
	return slot, slot != mapping.NoSlot
}

// AppendConflicts appends the slots of k's bank, if that is full and lacks k.
func (m *Shared[K]) AppendConflicts(dst []mapping.Slot, k K) []mapping.Slot {
	b, mark := m.locate(m.hasher.Hash(k))
	lock := m.lock(b)
	lock.RLock()
	defer lock.RUnlock()
	return append(dst, m.conflicts(b, mark, k)...)
}

// Len returns the number of entries. It is exact unless writes overlap it, and
// then may be off by one for each.
func (m *Shared[K]) Len() (n int) {
	for i := range m.counts {
		n += int(atomic.LoadInt64(&m.counts[i].entries))
	}
	return n
}

// All yields every entry, in no set order, and holds no lock while it does. An
// entry never changes its way, so one that stays put comes exactly once (rule 6).
func (m *Shared[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for i := range m.cursor.Lap(len(m.slots)) {
			lock := m.lock(i / m.ways)
			lock.RLock()
			k, used := m.keys.At(i/m.ways, i%m.ways)
			slot := m.slots[i]
			lock.RUnlock()
			if used && !yield(k, slot) {
				return
			}
		}
	}
}

// Stats walks the table bank by bank, and gives the figures of [Map.Stats].
func (m *Shared[K]) Stats() (mapping.Stats, bool) {
	s := m.emptyStats()
	s.Bytes += common.Bytes(m.counts[:])
	for b := range m.banks {
		lock := m.lock(b)
		lock.RLock()
		m.countBank(&s, b)
		lock.RUnlock()
	}
	return s, true
}
