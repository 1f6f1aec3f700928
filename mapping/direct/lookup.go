package direct

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	// This repeats inFile and find as far as they go without a call. The fewer its
	// instructions, the more lookups' cache misses the CPU overlaps.
	t := m.current.Load()
	n, scalar := key.Scalar(k)
	if scalar && n < atomic.LoadUint64(&t.flat) {
		if w := t.load(uintptr(n)); w.holds(0, atHome) {
			return w.slot(), true
		}
	}
	if scalar && n < t.small {
		home, tag := t.ofSmall(n)
		w := t.load(home)
		if w.holds(tag, atHome) {
			return w.slot(), true
		}
		if w.displaced() == 0 { // D3
			return mapping.NoSlot, false
		}
		if w, p := t.probe(home, tag); p != inOverflow {
			return w.slot(), true
		}
		return t.overflow.Lookup(k)
	}
	if t.words == nil {
		return t.overflow.Lookup(k)
	}
	d, frame := &t.files, key.Frame[K]{Key: k}
	file, page := d.split.Cut(frame.Words())
	number := d.cell(d.first(file)) & numberMask
	r := d.record(number)
	version := r.version()
	pause[K](afterVersion)
	if r.differs(file) != 0 {
		return t.search(frame.Key)
	}
	pause[K](afterRecord)
	home, tag := t.ofPage(number, page)
	w := t.load(home)
	if !w.holds(tag, atHome) {
		if w.displaced() == 0 && version%2 == 1 && r.version() == version { // D3, D5
			return mapping.NoSlot, false
		}
		var p place
		if w, p = t.probe(home, tag); p == inOverflow {
			return t.search(frame.Key)
		}
	}
	pause[K](afterEntry)
	if r.version() != version { // D5. It is odd, since an entry had the number.
		return t.search(frame.Key)
	}
	return w.slot(), true
}

func (t *table[K]) search(k K) (mapping.Slot, bool) {
	s := t.inFile(k)
	if s.file == noFile {
		return mapping.NoSlot, false
	}
	slot, p := t.find(k, s)
	return slot, p != nowhere
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }
