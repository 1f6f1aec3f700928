package matrix

import (
	"iter"
	"maps"

	"github.com/bufmap/bufmap/mapping"
)

// BaselineName is the name of Go's own map among the strategies.
const BaselineName = "builtin"

// Baseline returns Go's own map as a strategy. No build tag selects it.
func Baseline[K comparable]() Strategy[K] {
	return Strategy[K]{BaselineName, "Go's own map, as a baseline; it has no build tag", Foreign,
		func(p Params[K]) (mapping.Mapper[K], error) { return make(builtin[K], p.Capacity), nil }}
}

type builtin[K comparable] map[K]mapping.Slot

func (m builtin[K]) Lookup(key K) (mapping.Slot, bool) {
	if slot, ok := m[key]; ok {
		return slot, true
	}
	return mapping.NoSlot, false
}

func (m builtin[K]) Insert(key K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	if mapped, ok := m[key]; ok {
		return mapped, mapping.Exists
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
