package conformance

import (
	"fmt"

	"github.com/bufmap/bufmap/mapping"
)

// This file checks rule 7. The other checks add to it, by running under
// degenerate hashes.

// wrapAroundDeletion lays a run of keys over the end of an open-addressed array
// and deletes each in turn, the first one first.
func wrapAroundDeletion[K comparable](t *trial[K]) error {
	keys := t.keys(20)
	for i, k := range keys {
		m := t.filled(len(keys), keys)
		m.delete(k)
		m.lookup(k)
		if err := m.verify(); err != nil {
			return fmt.Errorf("after deleting key %d of %d that collide: %w", i+1, len(keys), err)
		}
	}
	return nil
}

// collidingKeys finds a table that answers a long chain by growing, which under
// a constant hash never helps. It looks often at first, to stop one that doubles
// at every insert while there is memory left.
func collidingKeys[K comparable](t *trial[K]) error {
	const (
		// Robin Hood hashing may run at a load of 0.05, with buckets of 48 bytes.
		bytesPerEntry = 2 << 10
		slack         = 256 << 10
		early, often  = 256, 8
	)
	keys := t.keys(5000 / t.divisor)
	m := t.open(4 * smallCapacity)
	empty := m.stats().Bytes
	for i, k := range keys {
		m.insert(k, mapping.Slot(i))
		if n := i + 1; n == len(keys) || n%early == 0 || n < early && n%often == 0 {
			if s := m.stats(); s.Bytes > empty+slack+bytesPerEntry*s.Members {
				return fmt.Errorf("rule 7: memory went from %d to %d bytes for %d entries", empty, s.Bytes, s.Members)
			}
		}
	}
	return m.verify()
}
