// Package relnode is package robinhood's table with the trivial hash compiled in,
// the fastest pair in PostgreSQL's simplehash thread.
//
// [hashfn.Trivial] leaves a key's fastest-changing number unmixed. Within one
// database, relation numbers and block numbers come in runs, so keys seldom
// collide and neighbours share cache lines. Across databases the catalogs have
// the same numbers, and chains grow with the number of databases. Replay your
// own trace before you choose it.
//
// A Map is not safe for concurrent use; see [mapping.Locked].
package relnode

import (
	"iter"
	"unsafe"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/simplehash"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
	// FillFactor is the share of buckets in use at which the table doubles (0.9),
	// from 0.1 to 0.98.
	FillFactor float64
}

// A Map is a [mapping.Mapper] that grows.
type Map[K comparable] struct {
	table simplehash.Table[K]
	// inline says that K is a key that [inlineHash] takes.
	inline bool
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	if _, err := key.LayoutOf[K](); err != nil {
		return nil, err
	}
	table, err := simplehash.New[K]("relnode", c.Capacity, c.FillFactor, false)
	if err != nil {
		return nil, err
	}
	m := &Map[K]{table: table}
	switch any(new(K)).(type) {
	case *mapping.RelFileBackend, *mapping.Tag, *uint64:
		m.inline = true
	}
	return m, nil
}

// inlineHash is [hashfn.Trivial], which is too long to inline, for a RelFileBackend,
// a Tag or a uint64. It tells them apart by size: the compiler knows that, and keeps
// only one case, whereas it would ask for the type in every lookup.
func inlineHash[K comparable](k *K) uint32 {
	switch p := unsafe.Pointer(k); unsafe.Sizeof(*k) {
	case unsafe.Sizeof(mapping.RelFileBackend{}):
		return (*mapping.RelFileBackend)(p).Relation
	case unsafe.Sizeof(mapping.Tag{}):
		return (*mapping.Tag)(p).Block + (*mapping.Tag)(p).Relation*0x9e3779b1
	default:
		return uint32(*(*uint64)(p))
	}
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	var hash uint32
	if m.inline {
		hash = inlineHash(&k)
	} else {
		hash = uint32(hashfn.Trivial(k))
	}
	// Keys that come in runs nearly all lie at home, so the CPU guesses this branch.
	buckets := m.table.Buckets
	if b := &buckets[uint(hash)&uint(len(buckets)-1)]; b.Key == k && b.Tenant != 0 {
		return b.Tenant - 1, true
	}
	_, tenant := m.table.Find(k, hash, 0)
	return tenant - 1, tenant != 0
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	return m.table.Insert(k, uint32(hashfn.Trivial(k)), slot)
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	return m.table.Delete(k, uint32(hashfn.Trivial(k)))
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.table.Len() }

// All yields every entry, in no set order.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] { return m.table.All() }

// Stats walks the table, and gives the figures that simplehash would.
func (m *Map[K]) Stats() (mapping.Stats, bool) { return m.table.Stats(), true }
