package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// This file checks rules 2 and 3.

// neverOverwritesOrEvicts goes far past the capacity, so a mapper either grows
// several times or is full when its keys are offered again.
func neverOverwritesOrEvicts[K comparable](t *trial[K]) error {
	keys := t.keys(t.size(1024))
	for _, capacity := range []int{1, len(keys) / 3} {
		m := t.filled(capacity, keys)
		for i, k := range keys {
			m.insert(k, mapping.Slot(len(keys)+i))
		}
		if err := m.verify(); err != nil {
			return err
		}
	}
	return nil
}

// deleteAndInsertAgain finds a deletion that leaves something behind: a marker
// that hides the key's return, or that lets a neighbour in twice.
func deleteAndInsertAgain[K comparable](t *trial[K]) error {
	keys := t.keys(t.size(64))
	m := t.filled(len(keys), keys)
	for i, k := range keys {
		m.delete(k)
		m.delete(k)
		m.lookup(k)
		m.insert(keys[(i+1)%len(keys)], mapping.Slot(len(keys)+i))
		m.insert(k, mapping.Slot(2*len(keys)+i))
		m.lookup(k)
	}
	return m.verify()
}

// boundarySlots also gives one slot to two keys, which nothing forbids.
func boundarySlots[K comparable](t *trial[K]) error {
	slots := []mapping.Slot{0, 1, math.MaxUint16, 1 << 16, 1 << 24, math.MaxInt32, 1 << 31, mapping.NoSlot - 1}
	keys := t.keys(2)
	m := t.open(smallCapacity)
	for _, slot := range slots {
		m.insert(keys[0], slot)
		m.insert(keys[1], slot)
		m.lookupBatch(keys)
		if err := m.verify(); err != nil {
			return err
		}
		m.delete(keys[0])
		m.delete(keys[1])
	}
	return m.verify()
}

// noSlotPanics then uses the mapper again, which finds a lock left held.
func noSlotPanics[K comparable](t *trial[K]) error {
	keys := t.keys(2)
	m := t.filled(smallCapacity, keys[:1])
	if m.err != nil {
		return m.err
	}
	for _, k := range keys {
		if catch(func() error { m.mapper.Insert(k, mapping.NoSlot); return nil }) == nil {
			return fmt.Errorf("Insert(%+v, NoSlot) did not panic", k)
		}
	}
	m.insertAll(keys)
	return m.verify()
}

func anyConflictMakesRoom[K comparable](t *trial[K]) error {
	const refusalsToCure = 8
	for _, capacity := range []int{1, smallCapacity, 3 * smallCapacity} {
		keys := t.keys(8 * capacity)
		m := t.filled(capacity, keys)
		refused := slices.DeleteFunc(slices.Clone(keys), m.has)
		for _, k := range refused[:min(len(refused), refusalsToCure)] {
			cure(m, keys, k)
		}
		if err := m.verify(); err != nil {
			return err
		}
	}
	return nil
}

// cure deletes each of k's conflicts in turn, inserts k, and puts things back.
// Key i has slot i.
func cure[K comparable](m *checked[K], keys []K, k K) {
	own := mapping.Slot(slices.Index(keys, k))
	for _, slot := range m.conflicts(k) {
		// Putting things back may have moved entries, and changed the conflicts.
		if !slices.Contains(m.conflicts(k), slot) {
			continue
		}
		m.delete(keys[slot])
		if !m.insert(k, own) {
			m.failf("rule 3: AppendConflicts named slot %d for %+v, but deleting its entry made no room", slot, k)
		}
		m.delete(k)
		m.insert(keys[slot], slot)
	}
}
