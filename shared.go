package bufmap

import (
	"iter"
	"maps"
	"sync"

	"github.com/bufmap/bufmap/mapping"
)

// A SharedMap is a [mapping.Shared] table under every build tag. A strategy that
// is not safe for concurrent use by itself gets one reader-writer lock.
type SharedMap[K comparable] struct {
	table *shared[K]
	// mu guards the table if needsLock. That is a constant, so for the other
	// strategies Lookup, Insert and Delete inline to a bare call.
	mu sync.RWMutex
}

// NewShared returns an empty table, or an error for a bad key type or field.
func NewShared[K comparable](c Config[K]) (*SharedMap[K], error) {
	table, err := newShared(c)
	if err != nil {
		return nil, err
	}
	return &SharedMap[K]{table: table}, nil
}

// SafeForConcurrentUse marks the table as [mapping.Shared].
func (m *SharedMap[K]) SafeForConcurrentUse() {}

// Lookup returns the key's slot, or NoSlot and false.
func (m *SharedMap[K]) Lookup(key K) (mapping.Slot, bool) {
	if needsLock {
		m.mu.RLock()
		defer m.mu.RUnlock()
	}
	return m.table.Lookup(key)
}

// Insert maps key to slot unless the key is mapped or has no room, and returns
// the slot now mapped. It panics if slot is NoSlot.
func (m *SharedMap[K]) Insert(key K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	if needsLock {
		m.mu.Lock()
		defer m.mu.Unlock()
	}
	return m.table.Insert(key, slot)
}

// Delete unmaps key and returns the slot that it had, or NoSlot and false.
func (m *SharedMap[K]) Delete(key K) (mapping.Slot, bool) {
	if needsLock {
		m.mu.Lock()
		defer m.mu.Unlock()
	}
	return m.table.Delete(key)
}

// AppendConflicts appends the slots of the entries that keep key out, if Insert
// would return Full.
func (m *SharedMap[K]) AppendConflicts(dst []mapping.Slot, key K) []mapping.Slot {
	m.reading(func() { dst = m.table.AppendConflicts(dst, key) })
	return dst
}

// Len returns the number of entries.
func (m *SharedMap[K]) Len() (n int) {
	m.reading(func() { n = m.table.Len() })
	return n
}

// All yields every entry, in no set order, and holds no lock while it does. A
// key that stays put comes exactly once. A strategy under the lock is copied
// first.
func (m *SharedMap[K]) All() iter.Seq2[K, mapping.Slot] {
	if !needsLock {
		return m.table.All()
	}
	return func(yield func(K, mapping.Slot) bool) {
		var entries map[K]mapping.Slot
		m.reading(func() { entries = maps.Collect(m.table.All()) })
		maps.All(entries)(yield)
	}
}

// LookupBatch sets slots[i] to the slot of keys[i], or to NoSlot for a miss, as
// [mapping.LookupBatch] does. It panics if slots is shorter than keys.
func (m *SharedMap[K]) LookupBatch(keys []K, slots []mapping.Slot) {
	m.reading(func() { mapping.LookupBatch(m.table, keys, slots) })
}

// Stats walks the table for its statistics, or reports false if the strategy
// gives none.
func (m *SharedMap[K]) Stats() (s mapping.Stats, ok bool) {
	m.reading(func() { s, ok = mapping.StatsOf(m.table) })
	return s, ok
}

func (m *SharedMap[K]) reading(read func()) {
	if needsLock {
		m.mu.RLock()
		defer m.mu.RUnlock()
	}
	read()
}
