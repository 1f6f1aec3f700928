package conformance

import (
	"fmt"

	"github.com/bufmap/bufmap/mapping"
)

// This file checks rule 4.

// stopAndRestart leaves a loop early, which must release whatever All holds,
// and runs the same sequence again.
func stopAndRestart[K comparable](t *trial[K]) error {
	keys := t.keys(4 * smallCapacity)
	m := t.filled(len(keys), keys)
	if err := m.verify(); err != nil {
		return err
	}
	all := m.mapper.All()
	for _, stop := range []int{1, (len(m.model) + 1) / 2, len(m.model)} {
		n := 0
		for range all {
			if n++; n == stop {
				break
			}
		}
		if n != stop {
			return fmt.Errorf("after a loop was left early, All yielded %d of %d entries", n, len(m.model))
		}
	}
	m.delete(keys[0])
	return m.verify()
}

// deleteYieldedKey finds entries that a deletion moves across the cursor.
func deleteYieldedKey[K comparable](t *trial[K]) error {
	for _, n := range []int{3, smallCapacity - 2, t.size(400)} {
		for _, oneIn := range []int{1, 2, 8} {
			m := t.filled(n, t.keys(n))
			m.iterate(func(k K) {
				if t.rng.IntN(oneIn) == 0 {
					m.delete(k)
				}
			})
			if err := m.verify(); err != nil {
				return fmt.Errorf("deleting 1 in %d of %d keys as they were yielded: %w", oneIn, n, err)
			}
		}
	}
	return nil
}

// otherChanges makes the mapper grow under a loop. What the loop then yields is
// unspecified, but it must end and leave the mapper right.
func otherChanges[K comparable](t *trial[K]) error {
	const changesPerEntry = 32
	keys := t.keys(max(t.size(512), 4*smallCapacity))
	m := t.filled(smallCapacity, keys[:smallCapacity])
	if m.err != nil {
		return m.err
	}
	next, yields := smallCapacity, 0
	for range m.mapper.All() {
		for end := min(next+changesPerEntry, len(keys)); next < end; next++ {
			if next%3 == 0 {
				m.delete(keys[t.rng.IntN(next)])
			}
			m.insert(keys[next], mapping.Slot(next))
		}
		if yields++; yields > len(keys)*len(keys) {
			return fmt.Errorf("All does not end: it has yielded %d entries of at most %d", yields, len(keys))
		}
	}
	m.lookupAll(keys)
	return m.verify()
}
