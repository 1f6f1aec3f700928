package conformance_test

import (
	"fmt"
	"iter"
	"maps"
	"testing"

	"github.com/bufmap/bufmap/conformance"
	"github.com/bufmap/bufmap/mapping"
)

// builtin is a whole mapper, over Go's map.
type builtin[K comparable] map[K]mapping.Slot

func (m builtin[K]) Lookup(key K) (mapping.Slot, bool) {
	if slot, ok := m[key]; ok {
		return slot, true
	}
	return mapping.NoSlot, false
}

func (m builtin[K]) Insert(key K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	if slot == mapping.NoSlot {
		panic("Insert was given NoSlot")
	}
	if old, ok := m[key]; ok {
		return old, mapping.Exists
	}
	m[key] = slot
	return slot, mapping.Inserted
}

func (m builtin[K]) Delete(key K) (mapping.Slot, bool) {
	slot, ok := m.Lookup(key)
	delete(m, key)
	return slot, ok
}

func (m builtin[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }
func (m builtin[K]) Len() int                                               { return len(m) }
func (m builtin[K]) All() iter.Seq2[K, mapping.Slot]                        { return maps.All(m) }

// newBuiltin ignores the hash, as a mapper may. Locked makes the result Shared,
// which brings in the concurrent checks.
func newBuiltin(capacity int, _ func(mapping.Tag) uint64) (mapping.Mapper[mapping.Tag], error) {
	return mapping.Locked(make(builtin[mapping.Tag], capacity)), nil
}

// A mapper of one's own, and the test that holds it to the rules.
func Example() {
	// In a test file, this is func TestConformance(t *testing.T).
	_ = func(t *testing.T) {
		conformance.Run(t, conformance.Config[mapping.Tag]{New: newBuiltin})
	}

	// The suite makes calls like these, and compares each answer with a model.
	m, _ := newBuiltin(16, nil)
	fmt.Println(m.Insert(mapping.Tag{Block: 7}, 1))
	fmt.Println(m.Insert(mapping.Tag{Block: 7}, 2))
	// Output:
	// 1 Inserted
	// 1 Exists
}
