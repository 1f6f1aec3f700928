package conformance

import (
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// This file checks rule 1.

func boundaryKeys[K comparable](t *trial[K]) error {
	return tellApart(t, t.layout.boundaries())
}

// oneFieldApart finds a mapper that leaves any bit of a key out of a comparison.
// The constant hash makes it compare them all.
func oneFieldApart[K comparable](t *trial[K]) error {
	for _, f := range t.layout.fields {
		base, value := t.layout.random(t.rng), t.rng.Uint64()
		var keys []K
		for bit := range f.bits() {
			keys = append(keys, with(base, f, value^1<<bit))
		}
		// The groups are small so that one bank holds each.
		for group := range slices.Chunk(keys, 4) {
			if err := tellApart(t, append(group, with(base, f, value))); err != nil {
				return err
			}
		}
	}
	return nil
}

// padding relies on checked, which changes the junk at every call.
func padding[K comparable](t *trial[K]) error {
	if len(t.layout.padding) == 0 {
		return nil
	}
	return tellApart(t, t.keys(t.size(256)))
}

// tellApart checks that each key is absent, present and absent again, whatever
// the others are.
func tellApart[K comparable](t *trial[K], keys []K) error {
	m := t.open(2 * len(keys))
	for i, k := range keys {
		m.lookup(k)
		m.insert(k, mapping.Slot(i))
		m.lookup(k)
	}
	m.insertAll(keys)
	m.lookupBatch(keys)
	if err := m.verify(); err != nil {
		return err
	}
	for _, k := range keys {
		m.delete(k)
		m.lookup(k)
	}
	return m.verify()
}
