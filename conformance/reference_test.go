package conformance

import (
	"iter"
	"slices"
	"testing"

	"github.com/bufmap/bufmap/mapping"
)

type entry[K comparable] struct {
	key  K
	slot mapping.Slot
}

// A list is a mapper simple enough to be plainly right, for the broken ones to
// start from. It ignores the hash and has no statistics.
type list[K comparable] struct {
	entries []entry[K]
	limit   int // zero: it grows
}

func (l *list[K]) index(k K) int {
	return slices.IndexFunc(l.entries, func(e entry[K]) bool { return e.key == k })
}

func (l *list[K]) full() bool { return l.limit > 0 && len(l.entries) >= l.limit }

func (l *list[K]) Len() int { return len(l.entries) }

func (l *list[K]) Lookup(k K) (mapping.Slot, bool) {
	if i := l.index(k); i >= 0 {
		return l.entries[i].slot, true
	}
	return mapping.NoSlot, false
}

func (l *list[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	if slot == mapping.NoSlot {
		panic("NoSlot")
	}
	if old, ok := l.Lookup(k); ok {
		return old, mapping.Exists
	}
	if l.full() {
		return mapping.NoSlot, mapping.Full
	}
	l.entries = append(l.entries, entry[K]{k, slot})
	return slot, mapping.Inserted
}

func (l *list[K]) Delete(k K) (mapping.Slot, bool) {
	slot, ok := l.Lookup(k)
	if i := l.index(k); ok {
		l.entries = slices.Delete(l.entries, i, i+1)
	}
	return slot, ok
}

func (l *list[K]) AppendConflicts(dst []mapping.Slot, k K) []mapping.Slot {
	if l.full() && l.index(k) < 0 {
		for _, e := range l.entries {
			dst = append(dst, e.slot)
		}
	}
	return dst
}

// All goes backwards, so that a deletion moves only entries that have come.
func (l *list[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for i := len(l.entries) - 1; i >= 0; i = min(i, len(l.entries)) - 1 {
			if !yield(l.entries[i].key, l.entries[i].slot) {
				return
			}
		}
	}
}

func TestAcceptsAMapperThatGrows(t *testing.T) {
	Run(t, Config[uint16]{New: func(int, func(uint16) uint64) (mapping.Mapper[uint16], error) {
		return &list[uint16]{}, nil
	}})
}

func acceptsBounded[K comparable](t *testing.T) {
	Run(t, Config[K]{New: func(capacity int, _ func(K) uint64) (mapping.Mapper[K], error) {
		return mapping.Locked(&list[K]{limit: min(capacity, 40)}), nil
	}})
}

// gappy is passed in memory, for its array, so junk in its padding arrives.
type gappy struct {
	a int8
	b [2]uint32
	_ uint16
	c int16
}

func TestAcceptsASharedMapperThatRefusesWithAnyKey(t *testing.T) {
	t.Run("uint8", acceptsBounded[uint8])
	t.Run("int", acceptsBounded[int])
	t.Run("Tag", acceptsBounded[mapping.Tag])
	t.Run("odd array", acceptsBounded[[3]int8])
	t.Run("largest array", acceptsBounded[[32]byte])
	t.Run("padded", acceptsBounded[gappy])
}

func TestAcceptsAMapperOfOneEntry(t *testing.T) {
	Run(t, Config[int64]{New: func(int, func(int64) uint64) (mapping.Mapper[int64], error) {
		return mapping.Locked(&list[int64]{limit: 1}), nil
	}})
}
