package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/ordered"
)

// This file has the usual cases of a shared write, which need only the key's home.
// They are the portable twins of home_amd64.s. Each reads the bucket before it takes the
// lock, so that no cache miss holds the lock, and then checks what it read.

// undecided is the outcome of an insert that needs more, and has changed nothing.
const undecided mapping.Outcome = 0

// insertAtHome finds the key in its home, or inserts it there.
func (t *table[K]) insertAtHome(w key.Words, h hash[K], slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	width, home := t.width(), t.home(h)
	b, s := t.headerAt(home), t.stripeOf(home)
	t.touch(home, width)
	state, c := b.loadState(), b.loadControl()
	if c.matching(h) != 0 {
		if mapped, _ := t.find(w, h); mapped != mapping.NoSlot {
			return mapped, mapping.Exists
		}
	}
	if c.empty() == 0 || h.mayHaveSpilled(state) {
		return 0, undecided
	}
	pause[K](beforeLock)
	if !s.tryLock() {
		return 0, undecided
	}
	if b.loadControl() != c || b.loadState() != state {
		s.unlock(0)
		return 0, undecided
	}
	pause[K](holdingLock)
	ordered.Publish(&t.entryAt(home, c.empty(), width)[0], newEntry[K](w, slot)[:width], &b.control, c.with(c.empty(), h)) // O1
	s.unlock(1)
	return slot, mapping.Inserted
}

// deleteAtHome deletes a key from its home, or finds that it is absent. If it needs
// more, it changes nothing and is not done.
func (t *table[K]) deleteAtHome(w key.Words, h hash[K]) (_ mapping.Slot, done bool) {
	home := t.home(h)
	b, s := t.headerAt(home), t.stripeOf(home)
	t.touch(home, t.width())
	state := b.loadState()
	slot, at := t.find(w, h)
	if slot == mapping.NoSlot || at.bucket != home {
		return slot, slot == mapping.NoSlot
	}
	pause[K](beforeLock)
	if !s.tryLock() {
		return 0, false
	}
	// If the state is the same, the entry is still there (O2).
	rest := b.loadControl().without(at.way)
	if b.loadState() != state || t.mayShrink(s, rest) {
		s.unlock(0)
		return 0, false
	}
	pause[K](holdingLock)
	ordered.Store64(&b.control, rest) // O1
	pause[K](beforeVersion)
	ordered.Store64(&b.state, state+oneVersion)
	s.unlock(-1)
	return slot, true
}
