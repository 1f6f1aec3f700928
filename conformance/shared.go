package conformance

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/bufmap/bufmap/mapping"
)

// This file and linearizable.go check rule 6. A Shared mapper may refuse, and
// AppendConflicts can be stale by the time of an Insert, so here Full is taken
// on trust for any key that is not mapped.

const workers = 8

// noLockWhileYielding writes from another goroutine while the loop body waits.
// If All holds a lock, the check hangs and is reported for that.
func noLockWhileYielding[K comparable](t *trial[K]) error {
	m := t.filled(4*smallCapacity, t.keys(2*smallCapacity))
	m.iterate(func(k K) {
		if err := together(1, func(int) error { m.delete(k); return nil }); err != nil {
			m.failf("%w", err)
		}
	})
	return m.verify()
}

// racesOnOneKey sends every worker down the same list of keys, to insert and
// then to delete. Losing is quicker than winning, so they stay bunched.
func racesOnOneKey[K comparable](t *trial[K]) error {
	keys := t.keys(t.size(512))
	m := t.open(len(keys) / 2)
	inserts, err := race(m, keys, opInsert)
	if err != nil {
		return err
	}
	for i, k := range keys {
		winner, err := judge(inserts[i], mapping.NoSlot)
		if err != nil {
			return err
		}
		if winner != mapping.NoSlot {
			m.record(k, winner)
		}
	}
	if err := m.verify(); err != nil {
		return err
	}
	deletes, err := race(m, keys, opDelete)
	if err != nil {
		return err
	}
	for i, k := range keys {
		if _, err := judge(deletes[i], m.want(k)); err != nil {
			return err
		}
	}
	clear(m.model)
	m.lookupAll(keys)
	return m.verify()
}

// race has every worker apply one kind of operation to every key, and returns
// the calls by key.
func race[K comparable](m *checked[K], keys []K, kind opKind) ([][workers]call[K], error) {
	if m.err != nil {
		return nil, m.err
	}
	calls := make([][workers]call[K], len(keys))
	return calls, together(workers, func(worker int) error {
		for i, k := range keys {
			calls[i][worker] = apply(m, op[K]{kind, k, mapping.Slot(i*workers + worker)})
		}
		return nil
	})
}

// judge checks that racing calls of one kind make sense with the one that
// changed the key in the middle, and returns the slot that they leave it with.
func judge[K comparable](calls [workers]call[K], slot mapping.Slot) (mapping.Slot, error) {
	rank := func(c call[K]) int {
		switch {
		case c.outcome == mapping.Full:
			return 0
		case c.outcome == mapping.Inserted || c.found:
			return 1
		}
		return 2
	}
	slices.SortFunc(calls[:], func(a, b call[K]) int { return rank(a) - rank(b) })
	for _, c := range calls {
		var ok bool
		if slot, ok = c.step(slot); !ok {
			return slot, fmt.Errorf("rule 6: a race on one key must have one winner, whose slot the losers see:\n%s", listing(calls[:]))
		}
	}
	return slot, nil
}

// pauseBefore sometimes yields the processor ahead of a lookup. On one core a
// lookup would otherwise always follow the same worker's write, when no other
// writer can be half way through its own.
func pauseBefore(kind opKind) {
	if kind == opLookup && rand.IntN(8) == 0 {
		runtime.Gosched()
	}
}

// An owner is a worker's share of the keys, with the slot that it gave each.
type owner[K comparable] struct {
	keys  []K
	slots []mapping.Slot
}

func shareOut[K comparable](keys []K, n int) []owner[K] {
	owners := make([]owner[K], n)
	for i, k := range keys {
		o := &owners[i%n]
		o.keys, o.slots = append(o.keys, k), append(o.slots, mapping.NoSlot)
	}
	return owners
}

// churn inserts the owner's keys, while deleting some and inserting them again.
// Nobody else writes them, so every answer is known.
func (o owner[K]) churn(t *trial[K], m *checked[K], worker int) error {
	rng := t.newRand(1 + worker)
	for n := range o.keys {
		old := rng.IntN(n + 1)
		for _, step := range [...]struct {
			kind opKind
			i    int
		}{{opInsert, n}, {opLookup, n}, {opLookup, old}, {opDelete, old}, {opLookup, old}, {opInsert, rng.IntN(n + 1)}} {
			pauseBefore(step.kind)
			c := apply(m, op[K]{step.kind, o.keys[step.i], mapping.Slot(rng.Int32())})
			next, ok := c.step(o.slots[step.i])
			if !ok {
				return fmt.Errorf("rule 6: %v, but the key's only writer left it with %s", c, slotName(o.slots[step.i]))
			}
			o.slots[step.i] = next
		}
	}
	return nil
}

// settle checks the mapper once the owners have finished.
func settle[K comparable](m *checked[K], owners []owner[K]) error {
	for _, o := range owners {
		for i, k := range o.keys {
			if o.slots[i] != mapping.NoSlot {
				m.record(k, o.slots[i])
			}
		}
		m.lookupAll(o.keys)
	}
	return m.verify()
}

func ownWritesDuringGrowth[K comparable](t *trial[K]) error {
	m := t.open(smallCapacity)
	if m.err != nil {
		return m.err
	}
	owners := shareOut(t.keys(t.size(4096)), workers)
	if err := together(workers, func(w int) error { return owners[w].churn(t, m, w) }); err != nil {
		return err
	}
	return settle(m, owners)
}

// keysThatStayPut reads a few keys in every way while writers make the mapper
// grow, and move entries, around them.
func keysThatStayPut[K comparable](t *trial[K]) error {
	const writers, readers = 2, 2
	keys := t.keys(2*smallCapacity + t.size(2048))
	still, moving := keys[:2*smallCapacity], keys[2*smallCapacity:]
	m := t.filled(4*smallCapacity, still)
	if m.err != nil {
		return m.err
	}
	owners := shareOut(moving, writers)
	var finished atomic.Int32
	err := together(writers+readers, func(w int) error {
		if w < writers {
			defer finished.Add(1)
			return owners[w].churn(t, m, w)
		}
		r := m.reader()
		for more := true; more && r.err == nil; more = finished.Load() < writers {
			r.lookupAll(still)
			r.lookupBatch(still)
			iterateAmongWriters(r)
			// These have no one right answer now, but must not race.
			r.mapper.Len()
			r.mapper.AppendConflicts(nil, moving[0])
			mapping.StatsOf(r.mapper)
		}
		return r.err
	})
	if err != nil {
		return err
	}
	return settle(m, owners)
}

// iterateAmongWriters checks that All yields the model's entries once each,
// whatever else it yields.
func iterateAmongWriters[K comparable](m *checked[K]) {
	times := make(map[K]int, len(m.model))
	for k, slot := range m.mapper.All() {
		if !m.has(k) {
			continue
		}
		if times[k]++; slot != m.want(k) {
			m.failf("rule 6: All yielded %+v with slot %s; want %d", k, slotName(slot), m.want(k))
		}
		if len(times)%8 == 1 {
			runtime.Gosched() // let the writers in, even on one core
		}
	}
	for k := range m.model {
		if times[k] != 1 {
			m.failf("rule 6: %+v stayed put, but All yielded it %d times", k, times[k])
		}
	}
}
