package direct

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	for {
		t := m.current.Load()
		if t.words == nil {
			return t.overflow.Insert(k, slot)
		}
		s, ok := t.pin(k)
		if !ok {
			m.grow(t, t.size().withMoreFiles())
			continue
		}
		stripe := t.stripe(s.home)
		t.load(s.home) // This starts a cache miss, which then overlaps the locking.
		pause[K](beforeLock)
		stripe.Lock()
		if m.current.Load() != t { // D7
			stripe.Unlock()
			continue
		}
		if w := t.load(s.home); w == 0 { // The home is empty, and counts no displaced entry.
			t.store(s.home, w.with(s.tag, atHome, slot)) // D1
			atomic.AddInt64(&stripe.entries, 1)
			stripe.Unlock()
			return slot, mapping.Inserted
		}
		if mapped, outcome := t.finishInsert(k, s, slot); outcome != mapping.Full {
			return mapped, outcome
		}
		m.grow(t, t.size().doubled())
	}
}

// finishInsert takes over the lock and the pin of an insert whose home is in use. It
// lets go even if the user's hash panics. Full means that the table should grow.
func (t *table[K]) finishInsert(k K, s location, slot mapping.Slot) (_ mapping.Slot, outcome mapping.Outcome) {
	stripe := t.stripe(s.home)
	defer func() {
		stripe.Unlock()
		if outcome != mapping.Inserted && s.file != noFile {
			t.files.unpin(s.file)
		}
	}()
	if mapped, p := t.find(k, s); p != nowhere {
		return mapped, mapping.Exists
	}
	if t.crowded(stripe) {
		return mapping.NoSlot, mapping.Full
	}
	t.put(k, s, slot)
	atomic.AddInt64(&stripe.entries, 1)
	return slot, mapping.Inserted
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	for {
		t := m.current.Load()
		var s location
		if n, scalar := key.Scalar(k); scalar && n < t.small {
			s.home, s.tag = t.ofSmall(n)
		} else if t.words == nil {
			return t.overflow.Delete(k)
		} else if s = t.inFile(k); s.file == noFile {
			return mapping.NoSlot, false
		}
		stripe := t.stripe(s.home)
		// A shrink comes before the delete, since the user's hash may panic in it.
		if t.sparse(stripe) && int64(t.len()) < atomic.LoadInt64(&t.shrinkBelow) {
			m.shrink(t)
			continue
		}
		t.load(s.home) // As in Insert.
		pause[K](beforeLock)
		stripe.Lock()
		if m.current.Load() != t { // D7
			stripe.Unlock()
			continue
		}
		// There is no need of a pin. The version vouches that an entry is the key's
		// (D5), and the lock keeps it there.
		w := t.load(s.home)
		if !w.holds(s.tag, atHome) || s.file != noFile && t.files.record(s.file).version() != s.version {
			return t.finishDelete(k, s)
		}
		t.store(s.home, w.emptied()) // D1
		atomic.AddInt64(&stripe.entries, -1)
		stripe.Unlock()
		if s.file != noFile {
			t.files.unpin(s.file)
		}
		return w.slot(), true
	}
}

// finishDelete takes over the lock of a delete whose key is not at home. It lets go
// even if the user's hash panics.
func (t *table[K]) finishDelete(k K, s location) (_ mapping.Slot, deleted bool) {
	stripe := t.stripe(s.home)
	defer func() {
		stripe.Unlock()
		if deleted && s.file != noFile {
			t.files.unpin(s.file)
		}
	}()
	slot, p := t.find(k, s)
	if p == nowhere {
		return mapping.NoSlot, false
	}
	t.removeDisplaced(k, s.home, p)
	atomic.AddInt64(&stripe.entries, -1)
	return slot, true
}

// put stores an absent key in the first of its places that is empty.
func (t *table[K]) put(k K, s location, slot mapping.Slot) {
	if w := t.load(s.home); w.place() == nowhere {
		t.store(s.home, w.with(s.tag, atHome, slot)) // D1
		return
	}
	t.countDisplaced(s.home, 1) // D3
	pause[K](beforeDisplaced)
	for p := atHome + 1; p < inOverflow; p++ {
		i := s.home ^ t.offsets[p]
		if w := t.load(i); w.place() == nowhere {
			t.store(i, w.with(s.tag, p, slot)) // D1
			return
		}
	}
	t.putInOverflow(k, s.home, slot)
}

// putInOverflow stores a displaced entry that has been counted. It takes the count back
// if the user's hash panics.
func (t *table[K]) putInOverflow(k K, home uintptr, slot mapping.Slot) {
	var outcome mapping.Outcome
	defer func() {
		if outcome != mapping.Inserted {
			t.countDisplaced(home, -1) // D3
		}
	}()
	_, outcome = t.overflow.Insert(k, slot) // D1
}

func (t *table[K]) removeDisplaced(k K, home uintptr, p place) {
	if p == inOverflow {
		t.overflow.Delete(k) // D1
	} else {
		i := home ^ t.offsets[p]
		t.store(i, t.load(i).emptied()) // D1
	}
	t.countDisplaced(home, -1) // D3
}

func (t *table[K]) countDisplaced(home uintptr, change int) {
	if w := t.load(home); w.displaced() != maxDisplaced {
		t.store(home, w+word[K](change)<<displacedShift)
	}
}
