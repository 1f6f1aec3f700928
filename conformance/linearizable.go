package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/anishathalye/porcupine"

	"github.com/bufmap/bufmap/mapping"
)

// A call is a Lookup, Insert or Delete with its answer.
type call[K comparable] struct {
	op[K]
	got     mapping.Slot
	found   bool            // of a Lookup or Delete
	outcome mapping.Outcome // of an Insert
}

// apply makes the call, without reading or changing m's model.
func apply[K comparable](m *checked[K], o op[K]) call[K] {
	c := call[K]{op: o}
	m.layout.litter(&o.key)
	switch o.kind {
	case opInsert:
		c.got, c.outcome = m.mapper.Insert(o.key, o.slot)
	case opDelete:
		c.got, c.found = m.mapper.Delete(o.key)
	default:
		c.got, c.found = m.mapper.Lookup(o.key)
	}
	return c
}

// step is the contract for one key. Given its slot before the call, or NoSlot,
// it returns the slot after it, and whether the answer was right.
func (c call[K]) step(before mapping.Slot) (after mapping.Slot, ok bool) {
	mapped := before != mapping.NoSlot
	switch {
	case c.kind == opLookup:
		return before, c.got == before && c.found == mapped
	case c.kind == opDelete:
		return mapping.NoSlot, c.got == before && c.found == mapped
	case mapped:
		return before, c.got == before && c.outcome == mapping.Exists
	case c.outcome == mapping.Full:
		return before, c.got == mapping.NoSlot
	}
	return c.slot, c.got == c.slot && c.outcome == mapping.Inserted
}

func (c call[K]) String() string {
	if c.kind == opInsert {
		return fmt.Sprintf("%v = %s, %v", c.op, slotName(c.got), c.outcome)
	}
	return fmt.Sprintf("%v = %s, %t", c.op, slotName(c.got), c.found)
}

// An event is a call with the ticks of a shared clock just before and after it.
type event[K comparable] struct {
	call[K]
	worker     int
	start, end int64
}

func (e event[K]) String() string {
	return fmt.Sprintf("ticks %d to %d, goroutine %d: %v", e.start, e.end, e.worker, e.call)
}

// linearizable records short histories on new mappers, so that growth falls
// inside them. Few workers and distinct slots keep porcupine's search small.
func linearizable[K comparable](t *trial[K]) error {
	const historyWorkers, opsEach = 4, 128
	for round := range max(8/t.divisor, 2) {
		m := t.open(4)
		if m.err != nil {
			return m.err
		}
		keys := t.keys([]int{3, 2 * smallCapacity}[round%2])
		ops := make([]op[K], historyWorkers*opsEach)
		for i := range ops {
			ops[i] = op[K]{opKind(t.rng.IntN(int(opVerify))), keys[t.rng.IntN(len(keys))], mapping.Slot(i)}
		}
		var clock atomic.Int64
		history := make([]event[K], len(ops))
		err := together(historyWorkers, func(worker int) error {
			for i := worker * opsEach; i < (worker+1)*opsEach; i++ {
				pauseBefore(ops[i].kind)
				start := clock.Add(1)
				c := apply(m, ops[i])
				history[i] = event[K]{c, worker, start, clock.Add(1)}
			}
			return nil
		})
		for _, k := range keys {
			if err == nil {
				err = explain(history, k)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// explain looks for an order of the calls on k that respects both the clock and
// the contract.
func explain[K comparable](history []event[K], k K) error {
	events := slices.DeleteFunc(slices.Clone(history), func(e event[K]) bool { return e.key != k })
	if hasOrder(events) {
		return nil
	}
	// Cut at the first moment of rest by which the history has gone wrong.
	slices.SortFunc(events, func(a, b event[K]) int { return cmp.Compare(a.start, b.start) })
	var lastEnd int64
	for i, e := range events {
		if e.start > lastEnd && !hasOrder(events[:i]) {
			events = events[:i]
			break
		}
		lastEnd = max(lastEnd, e.end)
	}
	return fmt.Errorf("rule 6: these calls are not linearizable:\n%s", listing(events))
}

func hasOrder[K comparable](events []event[K]) bool {
	operations := make([]porcupine.Operation, len(events))
	for i, e := range events {
		operations[i] = porcupine.Operation{ClientId: e.worker, Input: e.call, Call: e.start, Return: e.end}
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return mapping.NoSlot },
		Step: func(slot, c, _ any) (bool, any) {
			after, ok := c.(call[K]).step(slot.(mapping.Slot))
			return ok, after
		},
	}, operations)
}
