package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Unshared is the table of [Map] for one goroutine at a time. It reads and resizes
// as a Map does, and writes without locks.
type Unshared[K comparable] struct{ core[K] }

// NewUnshared returns an empty table that is not safe for concurrent use.
func NewUnshared[K comparable](c Config[K]) (*Unshared[K], error) {
	m := new(Unshared[K])
	if err := m.init(c, 1); err != nil { // The one stripe stays locked, and only counts.
		return nil, err
	}
	return m, nil
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Unshared[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	w := key.Load(k)
	h, t := hash[K](m.hasher.Sum(w)), m.fast.Load()
	if t == nil {
		w, h = m.split(k)
		t = m.settled()
	}
	if t != nil { // the usual case, as in a Map
		width, home := t.width(), t.home(h)
		b := t.headerAt(home)
		c := b.loadControl()
		if free := c.empty(); free != 0 && c.matching(h) == 0 && !h.mayHaveSpilled(b.state) {
			t.entryAt(home, free, width).fill(w, lastLane(w, width), slot, width)
			b.control = c.with(free, h)
			(*stripe[K])(t.stripes).word += oneEntry
			return slot, mapping.Inserted
		}
	}
	return m.insertAlone(w, h, slot)
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Unshared[K]) Delete(k K) (mapping.Slot, bool) {
	w := key.Load(k)
	h, t := hash[K](m.hasher.Sum(w)), m.fast.Load()
	if t == nil {
		w, h = m.split(k)
		t = m.settled()
	}
	if t != nil { // the usual cases, as in a Map
		width, home := t.width(), t.home(h)
		b, s := t.headerAt(home), (*stripe[K])(t.stripes)
		c := b.loadControl()
		if way := c.matching(h); way != 0 {
			t.touch(home, width)
			if e := t.entryAt(home, way, width); e.differs(w, width) == 0 {
				if slot, same := e.finish(w, width); same && !t.mayShrink(s, c.without(way)) {
					b.control = c.without(way)
					s.word -= oneEntry
					return slot, true
				}
			}
		} else if !h.mayHaveSpilled(b.state) {
			return mapping.NoSlot, false
		}
	}
	return m.deleteAlone(w, h)
}
