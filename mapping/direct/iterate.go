package direct

import (
	"iter"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// All yields every entry, in no set order (rules 4 and 6).
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		// The walk stays in this table even if the map outgrows it: a key that stays
		// put is here, and here once (D1, D7).
		t := m.current.Load()
		for k, slot := range t.all {
			if m.current.Load() != t {
				slot, _ = m.Lookup(k)
			}
			if slot != mapping.NoSlot && !yield(k, slot) {
				return
			}
		}
	}
}

// all takes the overflow for one more position, after the array's last word.
func (t *table[K]) all(yield func(K, mapping.Slot) bool) {
	for i := range t.cursor.Lap(len(t.words) + 1) {
		if i == len(t.words) {
			for k, slot := range t.overflow.All() {
				if !yield(k, slot) {
					return
				}
			}
		} else if w := t.load(uintptr(i)); w.place() != nowhere {
			if k, ok := t.keyOf(uintptr(i), w); ok && !yield(k, w.slot()) {
				return
			}
		}
	}
}

// keyOf spells out the key of the entry w, which was loaded from word i. It returns
// false only if the entry has since been deleted.
func (t *table[K]) keyOf(i uintptr, w word[K]) (k K, ok bool) {
	tag := w.tag()
	low := t.lowBits(i^t.offsets[w.place()], tag)
	if tag&fileTag == 0 {
		return key.FromScalar[K](uint64(tag)<<t.bits | uint64(low)), true
	}
	tag &^= fileTag
	d, number, page := &t.files, tag&uint32(t.mask), tag&^uint32(t.mask)|uint32(low)
	pause[K](afterEntry)
	r := d.record(number)
	version, file := r.version(), r.file()
	// D5 wants the entry loaded between the versions, so it is loaded again.
	again := t.load(i)
	return key.From[K](d.split.Join(file, page)),
		again.holds(w.tag(), w.place()) && again.slot() == w.slot() && r.version() == version
}

// Stats walks the table. Size counts the array's words and the overflow's ways. A
// step is one place, so an entry of the overflow has taken seven before its own.
// Collisions are those of the array.
func (m *Map[K]) Stats() (mapping.Stats, bool) {
	t := m.current.Load()
	s, _ := t.overflow.Stats()
	if t.words == nil {
		return s, true
	}
	if steps := int64(inOverflow - atHome); s.Members > 0 {
		s.TotalChain, s.MaxChain = s.TotalChain+steps*s.Members, s.MaxChain+steps
	}
	s.TotalCollisions, s.MaxCollisions = 0, 0
	s.Size += int64(len(t.words))
	s.Bytes += common.Bytes(t.words) + common.Bytes(t.stripes) + t.files.bytes()
	for i := range uintptr(len(t.words)) {
		w := t.load(i)
		if w.place() != nowhere {
			common.CountChain(&s, int(w.place()-atHome))
		}
		entries := w.displaced()
		if w.place() == atHome {
			entries++
		}
		common.CountHome(&s, entries)
	}
	return s, true
}
