package conformance

import (
	"fmt"
	"slices"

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

// untouchedKeys changes other keys under a loop: a few at each turn, which shifts
// entries across the cursor, or many at once, which makes the mapper grow.
func untouchedKeys[K comparable](t *trial[K]) error {
	// The zero key is among those left alone, since a deletion may leave it behind.
	var zero K
	keys := slices.DeleteFunc(t.keys(max(t.size(1024), 8*smallCapacity)), func(k K) bool { return k == zero })
	keys = slices.Insert(keys, 0, zero)
	untouched, others := keys[:len(keys)/8], keys[len(keys)/8:]
	for _, changesPerTurn := range []int{1, 4, len(keys) / 4} {
		first := slices.Clone(keys[:2*len(untouched)])
		t.rng.Shuffle(len(first), func(i, j int) { first[i], first[j] = first[j], first[i] })
		m := t.filled(len(first), first)
		times := make(map[K]int)
		changesLeft := 2 * len(keys)
		for k := range m.mapper.All() {
			if times[k]++; times[k] > len(keys) {
				return fmt.Errorf("All does not end: it has yielded %+v %d times", k, times[k])
			}
			for range min(changesPerTurn, changesLeft) {
				if changesLeft--; t.rng.IntN(4) == 0 {
					m.delete(others[t.rng.IntN(len(untouched))]) // These were there from the start.
				} else {
					m.insert(others[t.rng.IntN(len(others))], 0)
				}
			}
		}
		for _, k := range untouched {
			if _, mapped := m.model[k]; mapped && times[k] != 1 {
				return fmt.Errorf("All yielded %+v %d times, though the loop changed only other keys, %d a turn",
					k, times[k], changesPerTurn)
			}
		}
		if err := m.verify(); err != nil {
			return err
		}
	}
	return nil
}
