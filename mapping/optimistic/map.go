package optimistic

import (
	"runtime"
	"sync"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A Map is a [mapping.Shared] table.
type Map[K comparable] struct {
	core[K]
	_ [64]byte // Keeps the mutex off the lines that readers need.
	// alone is held by a writer that has the whole map to itself (O5).
	alone sync.Mutex
}

// stripesPerCPU makes it unlikely that two running writers want the same stripe.
const stripesPerCPU = 8

// New returns an empty table that is safe for concurrent use.
func New[K comparable](c Config[K]) (*Map[K], error) {
	m := new(Map[K])
	if err := m.init(c, stripesPerCPU*runtime.GOMAXPROCS(0)); err != nil {
		return nil, err
	}
	m.unlockStripes()
	return m, nil
}

// SafeForConcurrentUse marks the table as [mapping.Shared].
func (m *Map[K]) SafeForConcurrentUse() {}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	f := key.Frame[K]{Key: k}
	w := f.Words()
	if t := m.fast.Load(); t != nil {
		if mapped, outcome := t.tryInsert(w, hash[K](m.hasher.Sum(w)), slot); outcome != undecided {
			return mapped, outcome
		}
	}
	return m.insert(f.Key, slot)
}

// insert takes no more locks than it needs: the home's stripe, or else all (O5).
func (m *Map[K]) insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	w, h := m.split(k)
	if t := m.settled(); m.hasher.Func != nil && t != nil {
		if mapped, outcome := t.tryInsert(w, h, slot); outcome != undecided {
			return mapped, outcome
		}
	}
	if t, s := m.lockStripe(h); t != nil {
		if mapped, _ := t.find(w, h); mapped != mapping.NoSlot {
			s.unlock(0)
			return mapped, mapping.Exists
		}
		home := t.home(h)
		if bucket, ok := t.room(home); ok && (bucket == home || t.inOneStripe(home, bucket) && !t.mustGrow(s)) {
			t.add(bucket, newEntry[K](w, slot), h)
			s.unlock(1)
			return slot, mapping.Inserted
		}
		s.unlock(0)
	}
	m.lockAll()
	defer m.unlockAll()
	return m.insertAlone(w, h, slot)
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	f := key.Frame[K]{Key: k}
	w := f.Words()
	if t := m.fast.Load(); t != nil {
		if slot, done := t.tryDelete(w, hash[K](m.hasher.Sum(w))); done {
			return slot, slot != mapping.NoSlot
		}
	}
	return m.delete(f.Key)
}

// delete takes its locks as insert does.
func (m *Map[K]) delete(k K) (mapping.Slot, bool) {
	w, h := m.split(k)
	if t := m.settled(); m.hasher.Func != nil && t != nil {
		if slot, done := t.tryDelete(w, h); done {
			return slot, slot != mapping.NoSlot
		}
	}
	if t, s := m.lockStripe(h); t != nil {
		slot, at := t.find(w, h)
		if slot == mapping.NoSlot {
			s.unlock(0)
			return slot, false
		}
		rest := t.headerAt(at.bucket).loadControl().without(at.way)
		if t.inOneStripe(t.home(h), at.bucket) && (!t.mayShrink(s, rest) || !t.sparse(t.len())) {
			t.remove(at, h)
			s.unlock(0)
			return slot, true
		}
		s.unlock(0)
	}
	m.lockAll()
	defer m.unlockAll()
	return m.deleteAlone(w, h)
}

// lockStripe locks the stripe of the hash's home. It returns nil during a move,
// when the stripes stay locked (O7).
func (m *Map[K]) lockStripe(h hash[K]) (*table[K], *stripe[K]) {
	for {
		t := m.settled()
		if t == nil {
			return nil, nil
		}
		if s := t.stripeOf(t.home(h)); s.spin() {
			return t, s
		}
		runtime.Gosched()
	}
}

// lockAll gives the caller the whole map (O5).
func (m *Map[K]) lockAll() {
	m.alone.Lock()
	if t := m.settled(); t != nil {
		stripes := t.allStripes()
		for i := range stripes {
			stripes[i].lock()
		}
	}
}

func (m *Map[K]) unlockAll() {
	m.unlockStripes()
	m.alone.Unlock()
}

func (m *Map[K]) unlockStripes() {
	if t := m.settled(); t != nil {
		stripes := t.allStripes()
		for i := range stripes {
			stripes[i].unlock(0)
		}
	}
}
