package bufmap

import (
	"iter"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/mapping"
)

// A Map is a [mapping.Mapper] for one goroutine at a time, or for any number
// that only read.
type Map[K comparable] struct {
	table *unshared[K]
	// witness is written by every write and read by every read, under the race
	// detector. So sharing a Map is reported even where the strategy behind it
	// would not mind, and a change of tag uncovers no race.
	witness int
}

// New returns an empty table, or an error for a bad key type or field.
func New[K comparable](c Config[K]) (*Map[K], error) {
	table, err := newUnshared(c)
	if err != nil {
		return nil, err
	}
	return &Map[K]{table: table}, nil
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(key K) (mapping.Slot, bool) {
	if invariants.Race {
		read(&m.witness)
	}
	return m.table.Lookup(key)
}

// Insert maps key to slot unless the key is mapped or has no room, and returns
// the slot now mapped. It panics if slot is NoSlot.
func (m *Map[K]) Insert(key K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	if invariants.Race {
		m.witness++
	}
	return m.table.Insert(key, slot)
}

// Delete unmaps key and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(key K) (mapping.Slot, bool) {
	if invariants.Race {
		m.witness++
	}
	return m.table.Delete(key)
}

// AppendConflicts appends the slots of the entries that keep key out, if Insert
// would return Full.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, key K) []mapping.Slot {
	return m.reading().AppendConflicts(dst, key)
}

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.reading().Len() }

// All yields every entry, in no set order. The loop may insert and delete: under
// every tag, a key that it leaves alone comes exactly once.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) { m.reading().All()(yield) }
}

// LookupBatch sets slots[i] to the slot of keys[i], or to NoSlot for a miss, as
// [mapping.LookupBatch] does. It panics if slots is shorter than keys.
func (m *Map[K]) LookupBatch(keys []K, slots []mapping.Slot) {
	mapping.LookupBatch(m.reading(), keys, slots)
}

// Stats walks the table for its statistics, or reports false if the strategy
// gives none.
func (m *Map[K]) Stats() (mapping.Stats, bool) { return mapping.StatsOf(m.reading()) }

func (m *Map[K]) reading() *unshared[K] {
	if invariants.Race {
		read(&m.witness)
	}
	return m.table
}

// read is a load that the compiler cannot drop.
//
//go:noinline
func read(witness *int) int { return *witness }
