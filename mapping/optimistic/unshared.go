package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Unshared is the table of [Map] for one goroutine at a time. It reads as a Map
// does, and writes without locks, versions or locked instructions.
type Unshared[K comparable] struct {
	reader[K]
	entries int
}

// NewUnshared returns an empty table that is not safe for concurrent use.
func NewUnshared[K comparable](c Config[K]) (*Unshared[K], error) {
	m := new(Unshared[K])
	if err := m.init(c); err != nil {
		return nil, err
	}
	return m, nil
}

// Len returns the number of entries.
func (m *Unshared[K]) Len() int { return m.entries }

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Unshared[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	w := key.Load(k)
	h := hash[K](m.hasher.Sum(w))
	if m.hasher.Func != nil {
		w, h = m.split(k)
	}
	t := m.current.Load()
	b := t.headerAt(t.home(h))
	if b.matching(h.mark()) != 0 || h.mayHaveSpilled(b.state) {
		if mapped, _ := t.find(w, h); mapped != mapping.NoSlot {
			return mapped, mapping.Exists
		}
	}
	if b.empty() == 0 && t.crowded(m.entries) {
		t = m.grow(t)
	}
	t.add(w, h, slot)
	m.entries++
	return slot, mapping.Inserted
}

func (m *Unshared[K]) grow(t *table[K]) *table[K] {
	larger := m.successor(t)
	for bucket := range t.buckets() {
		m.copyBucket(larger, t, bucket)
	}
	m.current.Store(larger)
	return larger
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Unshared[K]) Delete(k K) (mapping.Slot, bool) {
	w := key.Load(k)
	h := hash[K](m.hasher.Sum(w))
	if m.hasher.Func != nil {
		w, h = m.split(k)
	}
	t := m.current.Load()
	t.touch(t.home(h), t.width())
	slot, at := t.find(w, h)
	if slot == mapping.NoSlot {
		return slot, false
	}
	b := t.headerAt(at.bucket)
	b.marks = b.withoutMark(at.way)
	for bucket := t.home(h); bucket != at.bucket; bucket = t.next(bucket) {
		b := t.headerAt(bucket)
		b.state = h.withoutSpill(b.state)
	}
	m.entries--
	return slot, true
}
