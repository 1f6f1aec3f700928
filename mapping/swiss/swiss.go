// Package swiss adapts github.com/dolthub/swiss, a port of Abseil's SwissTable,
// so that it can be compared with the other strategies. It exposes none of that
// module's types, and the table behind it may be replaced.
//
// Prefer another strategy for real data. Version 0.2.1 of the module is
// archived. It takes its hash from the internals of Go's map, and works on
// Go 1.26 only because a field there kept its offset. On amd64 it uses SSSE3
// without checking for it, and on 32-bit machines a lookup takes microseconds.
// It leaves tombstones, so under churn it grows and allocates. On a big-endian
// machine it loses keys, so New refuses there.
//
// A Map is not safe for concurrent use; see [mapping.Locked].
package swiss

import (
	"cmp"
	"errors"
	"iter"

	"github.com/dolthub/swiss"
	"golang.org/x/sys/cpu"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Config configures a table. The table takes no hash and no seed.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
}

// A Map is a [mapping.Mapper] that grows. It gives no statistics, since the
// table keeps its shape to itself.
type Map[K comparable] struct {
	table     *swiss.Map[K, mapping.Slot]
	deletions uint64
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	entries, err := common.Presize("swiss", c.Capacity)
	if err = cmp.Or(key.Check[K](), err); err != nil {
		return nil, err
	}
	if cpu.IsBigEndian {
		return nil, errors.New("swiss: this table loses keys on a big-endian machine; choose another strategy")
	}
	ways := entries / 7 * 8 // The table fills seven ways in eight, and has a control byte for each.
	keysAndSlots := common.ArrayBytes[K](ways) + common.ArrayBytes[mapping.Slot](ways)
	if err := common.CheckHint("swiss", c.Capacity, keysAndSlots, uint64(ways)); err != nil {
		return nil, err
	}
	return &Map[K]{table: swiss.NewMap[K, mapping.Slot](uint32(entries))}, nil
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	if slot, ok := m.table.Get(k); ok {
		return slot, true
	}
	return mapping.NoSlot, false
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	if mapped, ok := m.table.Get(k); ok {
		return mapped, mapping.Exists
	}
	m.table.Put(k, slot)
	return slot, mapping.Inserted
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	slot, ok := m.Lookup(k)
	if ok {
		m.table.Delete(k)
		m.deletions++
	}
	return slot, ok
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.table.Count() }

// All yields every entry, in no set order.
//
// The table's own walk goes by a stale copy of its control bytes, and by its old
// arrays once it has grown. So it may offer a key that the loop has deleted, or
// the zero key that a deletion leaves in the way.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		var zero K
		deletions, zeroCame := m.deletions, false
		m.table.Iter(func(k K, slot mapping.Slot) (stop bool) {
			if m.deletions != deletions {
				slot, _ = m.Lookup(k)
			}
			if slot == mapping.NoSlot || k == zero && zeroCame {
				return false
			}
			zeroCame = zeroCame || k == zero
			return !yield(k, slot)
		})
	}
}
