// Package banked is the set-associative strategy of PostgreSQL's SLRU caches.
//
// The table is a fixed number of banks, each of BankSize entries. A key can live
// only in one bank, its hash modulo the number of banks, and is found there by
// scanning. So there is no probing, no chain and no growth, and a lookup costs
// the same at any size. The price is that a bank can be full while others have
// room: Insert then returns Full, and AppendConflicts names the bank's entries.
//
// A [Map] is for one goroutine at a time. A [Shared] table has bank locks: a call
// locks only its key's bank, so calls on other banks run beside it.
package banked

import (
	"iter"
	"strconv"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A Scan is a way to search a bank.
type Scan uint8

const (
	// Vector compares one-byte fingerprints, 32 at once with AVX2 and 8 at once
	// on other CPUs or under the build tag purego.
	Vector Scan = iota
	// Scalar compares key after key, as PostgreSQL does.
	Scalar
)

// String returns "vector" or "scalar".
func (s Scan) String() string {
	switch s {
	case Vector:
		return "vector"
	case Scalar:
		return "scalar"
	}
	return "Scan(" + strconv.Itoa(int(s)) + ")"
}

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries (1,024), at most 1<<30. It is rounded up
	// to whole banks, of which there may be any number.
	Capacity int
	// BankSize is the number of entries in a bank (16).
	BankSize int
	// Scan is the way to search a bank (Vector).
	Scan Scan
	// Partitions is the number of locks of a [Shared] table, up to 65,536. Bank b is
	// under lock b % Partitions. The default is one lock for each bank.
	Partitions int
	// Hash replaces the default hash.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A Map is a [mapping.Mapper] that refuses a key whose bank is full.
type Map[K comparable] struct {
	table[K]
	entries int
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	t, err := newTable(c, 0)
	if err != nil {
		return nil, err
	}
	return &Map[K]{table: t}, nil
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	var hash uint64
	if m.hasher.Func == nil {
		hash = m.hasher.Sum(key.Load(k))
	} else {
		hash = m.hasher.Func(k)
	}
	b, mark := m.locate(hash)
	if way := m.keys.Find(b, k, mark); way >= 0 {
		return m.slots[b*m.ways+way], true
	}
	return mapping.NoSlot, false
}

// Insert maps k to slot unless k is mapped or its bank is full, and returns the
// slot now mapped. It panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	b, mark := m.locate(m.hasher.Hash(k))
	slot, outcome := m.insert(b, mark, &k, slot)
	if outcome == mapping.Inserted {
		m.entries++
	}
	return slot, outcome
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	b, mark := m.locate(m.hasher.Hash(k))
	way := m.keys.Find(b, k, mark)
	if way < 0 {
		return mapping.NoSlot, false
	}
	m.entries--
	return m.remove(b, way), true
}

// AppendConflicts appends the slots of k's bank, if that is full and lacks k.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, k K) []mapping.Slot {
	b, mark := m.locate(m.hasher.Hash(k))
	return append(dst, m.conflicts(b, mark, k)...)
}

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.entries }

// All yields every entry, in no set order.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for i := range m.cursor.Lap(len(m.slots)) {
			if k, used := m.keys.At(i/m.ways, i%m.ways); used && !yield(k, m.slots[i]) {
				return
			}
		}
	}
}

// Stats walks the table. Size counts ways, a bucket is a bank, and an entry's
// chain is the number of ways before it in its bank.
func (m *Map[K]) Stats() (mapping.Stats, bool) {
	s := m.emptyStats()
	for b := range m.banks {
		m.countBank(&s, b)
	}
	return s, true
}
