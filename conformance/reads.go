package conformance

import "github.com/bufmap/bufmap/mapping"

// This file checks rule 5, and the reads that package mapping has helpers for.

// halfFilled returns a mapper that was offered half of n keys, and all of the
// keys in random order, so that reading them gives hits and misses.
func halfFilled[K comparable](t *trial[K], n int) (*checked[K], []K) {
	keys := t.keys(n)
	m := t.filled(len(keys)/2, keys[:len(keys)/2])
	t.rng.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return m, keys
}

// readsDuringIteration needs no second goroutine to find a lookup that reorders
// entries, or a cursor kept in the mapper.
func readsDuringIteration[K comparable](t *trial[K]) error {
	m, keys := halfFilled(t, 4*smallCapacity)
	m.iterate(func(K) {
		k := keys[t.rng.IntN(len(keys))]
		m.lookup(k)
		m.conflicts(k)
		m.stats()
		m.iterate(nil)
	})
	return m.verify()
}

// concurrentReaders starts straight after the writes, so that work which a
// mapper puts off until its next read is raced too.
func concurrentReaders[K comparable](t *trial[K]) error {
	const readers = 4
	m, keys := halfFilled(t, t.size(512))
	m.delete(keys[0])
	return together(readers, func(worker int) error {
		r := m.reader()
		for i := range keys {
			k := keys[(i+worker*len(keys)/readers)%len(keys)]
			r.lookup(k)
			r.conflicts(k)
		}
		r.lookupBatch(keys[worker:])
		r.stats()
		return r.verify()
	})
}

// lookupBatch tries every short length, since batches are worked in groups with
// a remainder.
func lookupBatch[K comparable](t *trial[K]) error {
	const shortBatch = 70
	m, keys := halfFilled(t, max(t.size(1024), shortBatch))
	for n := range shortBatch {
		m.lookupBatch(keys[:n])
	}
	m.lookupBatch(append(keys, keys...))
	empty := t.open(1)
	empty.lookupBatch(keys)
	if empty.err != nil {
		return empty.err
	}
	return m.verify()
}

func statsOf[K comparable](t *trial[K]) error {
	const every = 16
	keys := t.keys(t.size(256))
	m := t.open(len(keys) / 2)
	m.stats()
	for i, k := range keys {
		if m.insert(k, mapping.Slot(i)); i%every == 0 {
			m.stats()
		}
	}
	for i, k := range keys {
		if m.delete(k); i%every == 0 {
			m.stats()
		}
	}
	m.stats()
	return m.verify()
}
