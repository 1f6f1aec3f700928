package mapping

import (
	"iter"
	"sync"
)

// Locked puts m under one reader-writer lock, which makes any mapper [Shared].
// All calls must go through the result from then on.
//
// Its All copies the entries before yielding the first, since an open-addressed
// table moves entries whenever the lock is released.
func Locked[K comparable](m Mapper[K]) Shared[K] { return &locked[K]{m: m} }

type locked[K comparable] struct {
	// For one lock that every call takes, lwlock measures no faster. This one also
	// lets the race detector see a mapper that writes under a read lock.
	mu sync.RWMutex
	m  Mapper[K]
}

func (l *locked[K]) SafeForConcurrentUse() {}

func (l *locked[K]) Lookup(key K) (Slot, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.m.Lookup(key)
}

func (l *locked[K]) Insert(key K, slot Slot) (Slot, Outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.m.Insert(key, slot)
}

func (l *locked[K]) Delete(key K) (Slot, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.m.Delete(key)
}

func (l *locked[K]) AppendConflicts(dst []Slot, key K) []Slot {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.m.AppendConflicts(dst, key)
}

func (l *locked[K]) Len() int {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.m.Len()
}

func (l *locked[K]) LookupBatch(keys []K, slots []Slot) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	LookupBatch(l.m, keys, slots)
}

func (l *locked[K]) Stats() (Stats, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return StatsOf(l.m)
}

func (l *locked[K]) All() iter.Seq2[K, Slot] {
	return func(yield func(K, Slot) bool) {
		keys, slots := l.snapshot()
		for i, key := range keys {
			if !yield(key, slots[i]) {
				return
			}
		}
	}
}

func (l *locked[K]) snapshot() ([]K, []Slot) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	n := l.m.Len()
	keys, slots := make([]K, 0, n), make([]Slot, 0, n)
	for key, slot := range l.m.All() {
		keys, slots = append(keys, key), append(slots, slot)
	}
	return keys, slots
}
