package direct

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	// These are the first steps of inFile and find, which settle a key at home.
	t := m.current.Load()
	if n, scalar := key.Scalar(k); scalar && n < t.small {
		home, tag := t.ofSmall(n)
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
	d := &t.files
	file, page := d.split.Cut(key.Load(k))
	number := d.cell(d.first(file)) & numberMask
	home, tag := t.ofPage(number, page)
	r := d.record(number)
	version := r.version()
	pause[K](afterVersion)
	if r.differs(file) != 0 {
		return t.search(k)
	}
	pause[K](afterRecord)
	w := t.load(home)
	if w.holds(tag, atHome) {
		pause[K](afterEntry)
		// No entry has a number that is given back, so this version is odd.
		if r.version() == version { // D5
			return w.slot(), true
		}
	}
	if version%2 == 0 || r.version() != version { // The record may not have been the file's.
		return t.search(k)
	}
	if w.strays() == 0 {
		return mapping.NoSlot, false
	}
	slot, p := t.findStray(k, home, tag)
	if pause[K](afterEntry); p == nowhere || r.version() != version { // D5
		return mapping.NoSlot, false
	}
	return slot, true
}

func (t *table[K]) search(k K) (mapping.Slot, bool) {
	s := t.inFile(k)
	if s.file == noFile {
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
