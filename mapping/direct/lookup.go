package direct

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	// These are the first steps of locate and find, which settle a key at home.
	t := m.current.Load()
	if n, scalar := key.Scalar(k); scalar && n < t.small {
		tag := t.smallTag(n)
		home := t.home(uintptr(n), tag)
		w := t.load(home)
		if w.holds(tag, atHome) {
			return w.slot(), true
		}
		if w.strays() == 0 {
			return mapping.NoSlot, false
		}
		slot, p := t.findStray(k, home, tag)
		return slot, p != nowhere
	}
	if t.words == nil {
		return t.overflow.Lookup(k)
	}
	d, words := &t.files, key.Load(k)
	file, page := d.split.File(words), d.split.Page(words)
	number := d.cell(d.first(d.hasher.Sum(file))) & numberMask
	r := d.record(number)
	if version := atomic.LoadUint64(&r.version); version%2 == 1 && r.differs(file) == 0 {
		pause[K](afterRecord)
		tag := t.pageTag(number, page)
		w := t.load(t.home(uintptr(page), tag))
		if w.holds(tag, atHome) {
			pause[K](afterEntry)
			if atomic.LoadUint64(&r.version) == version { // D5
				return w.slot(), true
			}
		} else if w.strays() == 0 {
			return mapping.NoSlot, false
		}
	}
	return t.search(k)
}

func (t *table[K]) search(k K) (mapping.Slot, bool) {
	s, ok := t.locate(k)
	if !ok {
		return mapping.NoSlot, false
	}
	slot, p := t.find(k, s)
	return slot, p != nowhere
}

// LookupBatch sets slots[i] to the slot of keys[i], or to NoSlot for a miss. It
// panics if slots is shorter than keys.
func (m *Map[K]) LookupBatch(keys []K, slots []mapping.Slot) {
	if len(slots) < len(keys) {
		panic("direct: LookupBatch was given fewer slots than keys")
	}
	for i, k := range keys {
		slots[i], _ = m.Lookup(k)
	}
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }
