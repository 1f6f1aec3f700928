package direct

import (
	"fmt"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
	"github.com/bufmap/bufmap/mapping/optimistic"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
	// Hash replaces the default hash of the overflow, and so sees only the keys
	// that the array may have no room for. It is called from many goroutines, some of
	// which hold locks, so it must not write to the table. If it panics, the contents
	// stay as they were.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A Map is a [mapping.Shared] table.
type Map[K comparable] struct {
	current atomic.Pointer[table[K]]
	config  Config[K]
}

// New returns an empty table that is safe for concurrent use.
func New[K comparable](c Config[K]) (*Map[K], error) {
	var (
		files directory[K]
		err   error
	)
	if files.split, err = key.SplitterOf[K](); err != nil {
		return nil, err
	}
	if files.hasher, err = key.NewHasher[K](nil, c.Seed); err != nil {
		return nil, err
	}
	entries, err := common.Presize("direct", c.Capacity)
	if err != nil {
		return nil, err
	}
	s := sizeFor(entries)
	if err := memlimit.Check(fmt.Sprintf("direct: Capacity of %d", c.Capacity), 8<<s.bits); err != nil {
		return nil, err
	}
	c.Capacity = entries
	m := &Map[K]{config: c}
	m.current.Store(m.emptyTable(s, &files))
	return m, nil
}

// newOverflow returns an empty overflow. The key's type has been checked, so only
// a want of memory for the hint can be refused, and it then starts small.
func (m *Map[K]) newOverflow(entries int) *optimistic.Map[K] {
	c := optimistic.Config[K]{Capacity: min(entries, common.MaxCapacity), Hash: m.config.Hash, Seed: m.config.Seed}
	overflow, err := optimistic.New(c)
	if err != nil && entries > 0 {
		return m.newOverflow(0)
	} else if err != nil {
		panic(err)
	}
	return overflow
}

// SafeForConcurrentUse marks the table as [mapping.Shared].
func (m *Map[K]) SafeForConcurrentUse() {}

// Len returns the number of entries. It is exact unless writes overlap it, and
// then may be off by one for each. It is never negative.
func (m *Map[K]) Len() int { return m.current.Load().len() }

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	for {
		t := m.current.Load()
		if t.words == nil {
			return t.overflow.Insert(k, slot)
		}
		s, ok := t.claim(k)
		if !ok {
			m.replace(t, t.size().withMoreFiles())
			continue
		}
		mapped, outcome := m.insert(t, k, s, slot)
		if outcome != mapping.Inserted && s.file != noFile {
			t.files.unpin(s.file)
		}
		if outcome != mapping.Full {
			return mapped, outcome
		}
		m.replace(t, t.size().doubled())
	}
}

// claim returns the key's spot with its file pinned (D4), or false if the
// directory is full.
func (t *table[K]) claim(k K) (spot, bool) {
	s, ok := t.locate(k)
	if ok && (s.file == noFile || t.files.tryPin(s.file, s.version)) {
		return s, true
	}
	if t.files.open(t.files.split.File(key.Load(k))) == noFile {
		return spot{}, false
	}
	return t.locate(k)
}

// insert is Insert in one table. Full means that t is crowded or has been replaced.
func (m *Map[K]) insert(t *table[K], k K, s spot, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	pause[K](beforeLock)
	stripe := t.stripe(s.home)
	stripe.Lock()
	defer stripe.Unlock()
	if m.current.Load() != t { // D7
		return mapping.NoSlot, mapping.Full
	}
	if mapped, p := t.find(k, s); p != nowhere {
		return mapped, mapping.Exists
	}
	if t.load(s.home).place() != nowhere && t.crowded(stripe) {
		return mapping.NoSlot, mapping.Full
	}
	t.put(k, s, slot)
	stripe.entries.Add(1)
	return slot, mapping.Inserted
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	for {
		t := m.current.Load()
		if t.words == nil {
			return t.overflow.Delete(k)
		}
		s, ok := t.locate(k)
		if !ok {
			return mapping.NoSlot, false
		}
		slot, current := m.delete(t, k, s)
		if !current {
			continue
		}
		if slot != mapping.NoSlot && s.file != noFile {
			t.files.unpin(s.file)
		}
		return slot, slot != mapping.NoSlot
	}
}

// delete is Delete in one table, unless that has been replaced. It needs no pin:
// find vouches that the entry is the key's (D5), and the lock keeps it there.
func (m *Map[K]) delete(t *table[K], k K, s spot) (slot mapping.Slot, current bool) {
	pause[K](beforeLock)
	stripe := t.stripe(s.home)
	stripe.Lock()
	defer stripe.Unlock()
	if m.current.Load() != t { // D7
		return mapping.NoSlot, false
	}
	slot, p := t.find(k, s)
	if p != nowhere {
		t.remove(k, s, p)
		stripe.entries.Add(-1)
	}
	return slot, true
}
