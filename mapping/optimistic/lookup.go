package optimistic

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// A reader is the read side, which [Map] and [Unshared] have in common.
type reader[K comparable] struct {
	current atomic.Pointer[table]
	hasher  key.Hasher[K]
}

// split returns a key's words, free of padding, and its hash. A user's hash is
// mixed, since it may have only 32 bits, or be trivial.
func (r *reader[K]) split(k K) (key.Words, hash) {
	w := r.hasher.Clear(key.Load(k))
	if r.hasher.Custom != nil {
		return w, hash(key.Mix(key.Mix(r.hasher.Custom(k))))
	}
	return w, hash(key.Mix(r.hasher.Sum(w)))
}

// Lookup returns the key's slot, or NoSlot and false.
func (r *reader[K]) Lookup(k K) (mapping.Slot, bool) {
	if !r.hasher.Direct {
		return r.search(r.split(k))
	}
	// This is the first step of find, which settles nearly every lookup. The
	// fewer its instructions, the more lookups' cache misses the CPU overlaps.
	w := key.Load(k)
	h := hash(key.Mix(r.hasher.Sum(w)))
	t := r.current.Load()
	home := t.home(h)
	b := t.headerAt(home)
	state := atomic.LoadUint64(&b.state)
	if m := matching(atomic.LoadUint64(&b.marks), h.mark()); m != 0 {
		pause(afterMarks)
		e := t.entryAt(home, m.first(), widthOf(k))
		diff := e.differs(w, widthOf(k))
		pause(midEntry)
		tail := e.tail(w, widthOf(k))
		if diff|tail>>32 == 0 && atomic.LoadUint64(&b.state) == state {
			return mapping.Slot(tail), true
		}
	} else if state&h.filterBit() == 0 {
		return mapping.NoSlot, false
	}
	return r.search(w, h)
}

func (r *reader[K]) search(w key.Words, h hash) (mapping.Slot, bool) {
	slot, _ := find[K](r.current.Load(), w, h)
	return slot, slot != mapping.NoSlot
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (r *reader[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }
