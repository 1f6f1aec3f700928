// Package chained is PostgreSQL's dynahash: each bucket heads a chain of
// entries, and the table grows by splitting one bucket at a time, so that no
// insert rehashes more than one chain. It keeps about one entry a bucket.
//
// A Map is not safe for concurrent use; package partitioned has the same table
// under locks.
package chained

import (
	"cmp"
	"iter"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/chains"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
	// Hash replaces the default hash. Only its low 32 bits count.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A Map is a [mapping.Mapper] that grows.
type Map[K comparable] struct {
	hasher key.Hasher[K]
	table  chains.Table[K]
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	hasher, keyErr := key.NewHasher(common.Unwrap(c.Hash), c.Seed)
	entries, err := common.Presize("chained", c.Capacity)
	if err = cmp.Or(keyErr, err); err != nil {
		return nil, err
	}
	if err := common.CheckHint("chained", c.Capacity, chains.Arrays[K](entries, entries)...); err != nil {
		return nil, err
	}
	return &Map[K]{hasher, chains.New[K](entries, entries)}, nil
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	if m.hasher.Func == nil {
		return m.table.Lookup(k, uint32(m.hasher.Sum(key.Load(k))))
	}
	return m.table.Lookup(k, uint32(m.hasher.Func(k)))
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	return m.table.Insert(k, uint32(m.hasher.Hash(k)), slot)
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) { return m.table.Delete(k, uint32(m.hasher.Hash(k))) }

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.table.Len() }

// All yields every entry, in no set order.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] { return m.table.All() }

// Stats walks the table. An entry's chain is the number of entries before it in
// its bucket.
func (m *Map[K]) Stats() (s mapping.Stats, ok bool) {
	m.table.AddStats(&s)
	return s, true
}
