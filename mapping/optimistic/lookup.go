package optimistic

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// A reader is the read side, which [Map] and [Unshared] have in common.
type reader[K comparable] struct {
	current atomic.Pointer[table[K]]
	hasher  key.Hasher[K]
}

// split returns a key's words, free of padding, and its hash. A user's hash is
// mixed, since it may have only 32 bits, or be trivial.
func (r *reader[K]) split(k K) (key.Words, hash[K]) {
	w := r.hasher.Clear(key.Load(k))
	if r.hasher.Func != nil {
		return w, hash[K](r.hasher.Sum(key.Words{B: r.hasher.Func(k)}))
	}
	return w, hash[K](r.hasher.Sum(w))
}

// Lookup returns the key's slot, or NoSlot and false.
func (r *reader[K]) Lookup(k K) (mapping.Slot, bool) {
	if r.hasher.Func != nil {
		return r.lookupIndirect(k)
	}
	// This repeats the first step of find, which settles nearly every lookup. The
	// fewer its instructions, the more lookups' cache misses the CPU overlaps.
	w := key.Load(k)
	h, t := hash[K](r.hasher.Sum(w)), r.current.Load()
	width, home := t.width(), t.home(h)
	b := t.headerAt(home)
	state := b.loadState()
	if m := b.matching(h.mark()); m != 0 {
		pause[K](afterMarks)
		t.touch(home, width)
		if e := t.entryAt(home, m.first(), width); e.differs(w, width) == 0 {
			pause[K](midEntry)
			if slot, same := e.finish(w, width); same && b.loadState() == state {
				return slot, true
			}
		}
	} else if !h.mayHaveSpilled(state) {
		return mapping.NoSlot, false
	}
	return r.search(w, h)
}

// lookupIndirect is apart from Lookup so that Lookup has nothing to save for
// after a call.
func (r *reader[K]) lookupIndirect(k K) (mapping.Slot, bool) { return r.search(r.split(k)) }

func (r *reader[K]) search(w key.Words, h hash[K]) (mapping.Slot, bool) {
	slot, _ := r.current.Load().find(w, h)
	return slot, slot != mapping.NoSlot
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (r *reader[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }
