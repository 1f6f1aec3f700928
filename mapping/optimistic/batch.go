package optimistic

import (
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// batchSize is the number of lookups in flight together.
const batchSize = 64

// cachedBuckets is the size below which a table has too few cache misses to pay
// for the passes of a batch: a megabyte or two.
const cachedBuckets = 1 << 13

// LookupBatch sets slots[i] to the slot of keys[i], or to NoSlot for a miss. It
// panics if slots is shorter than keys. In a table too large for the cache it is
// much faster than as many calls of Lookup.
func (r *reader[K]) LookupBatch(keys []K, slots []mapping.Slot) {
	if len(slots) < len(keys) {
		panic("optimistic: LookupBatch was given fewer slots than keys")
	}
	// Builds that check invariants take the long way at any size, to test it.
	if r.current.Load().buckets() < cachedBuckets && !invariants.Enabled {
		for i, k := range keys {
			slots[i], _ = r.Lookup(k)
		}
		return
	}
	for len(keys) > 0 {
		n := min(len(keys), batchSize)
		r.lookupTogether(keys[:n], slots[:n])
		keys, slots = keys[n:], slots[n:]
	}
}

// lookupTogether takes every lookup through one step before any takes the next.
// The steps that miss the cache are loops of nothing but loads, so that the CPU
// has dozens of them in flight. Together they repeat the first step of find.
func (r *reader[K]) lookupTogether(keys []K, slots []mapping.Slot) {
	var (
		words   [batchSize]key.Words
		hashes  [batchSize]hash[K]
		headers [batchSize]*header[K]
		states  [batchSize]uint64
		entries [batchSize]*entry[K] // the first whose mark matches, or nil
	)
	t := r.current.Load()
	width, n := t.width(), min(len(keys), len(slots), batchSize)

	for i := range n {
		w := key.Load(keys[i])
		h := hash[K](r.hasher.Sum(w))
		if r.hasher.Func != nil {
			w, h = r.split(keys[i])
		}
		words[i], hashes[i], headers[i] = w, h, t.headerAt(t.home(h))
	}
	for i := range n {
		states[i] = headers[i].loadState()
	}
	for i := range n {
		if m := headers[i].matching(hashes[i].mark()); m != 0 {
			entries[i] = t.entryAt(t.home(hashes[i]), m.first(), width)
		}
	}
	pause[K](afterMarks)
	for _, e := range entries[:n] {
		if e != nil {
			e.touch(width)
		}
	}
	for i := range n {
		if e, w := entries[i], words[i]; e == nil {
			if !hashes[i].mayHaveSpilled(states[i]) {
				slots[i] = mapping.NoSlot
				continue
			}
		} else if e.differs(w, width) == 0 {
			pause[K](midEntry)
			if slot, same := e.finish(w, width); same && headers[i].loadState() == states[i] {
				slots[i] = slot
				continue
			}
		}
		slots[i], _ = t.find(words[i], hashes[i])
	}
}
