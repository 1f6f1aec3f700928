package optimistic

import (
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// batchSize is the number of lookups in flight together.
const batchSize = 64

// cachedBuckets is the size below which a table has too few cache misses to pay
// for the passes of lookupTogether: a megabyte or two.
const cachedBuckets = 1 << 13

// minKernelBatch is the number of keys below which the kernel gains nothing in such a table.
const minKernelBatch = 16

// LookupBatch sets slots[i] to the slot of keys[i], or to NoSlot for a miss. It
// panics if slots is shorter than keys. It is faster than as many calls of Lookup
// in a table too large for the cache, and with AVX2 in any table.
func (c *core[K]) LookupBatch(keys []K, slots []mapping.Slot) {
	if len(slots) < len(keys) {
		panic("optimistic: LookupBatch was given fewer slots than keys")
	}
	m := c.move.Load()
	// Builds that check invariants take the long ways at any size, to test them.
	cached := m.tables[0].buckets < cachedBuckets && !invariants.Enabled
	if cached && (!hasKernel || len(keys) < minKernelBatch) {
		for i, k := range keys {
			slots[i], _ = c.Lookup(k)
		}
		return
	}
	for v := m.view(); len(keys) > 0; {
		n := min(len(keys), batchSize)
		if hasKernel {
			c.lookupByKernel(&v, keys[:n], slots[:n])
		} else {
			c.lookupTogether(&v, keys[:n], slots[:n])
		}
		keys, slots = keys[n:], slots[n:]
	}
}

// lookupTogether is the portable twin of lookupByKernel. It takes every lookup through
// one step before any takes the next. The steps that miss the cache are loops of
// nothing but loads, so that the CPU has dozens of them in flight. Together they
// repeat the first step of find.
func (c *core[K]) lookupTogether(v *view[K], keys []K, slots []mapping.Slot) {
	var (
		words   [batchSize]key.Words
		hashes  [batchSize]hash[K]
		headers [batchSize]*header[K]
		states  [batchSize]uint64
		entries [batchSize]*entry[K] // the first whose control byte matches, or nil
	)
	width, n := v.tables[0].width(), min(len(keys), len(slots), batchSize)

	for i := range n {
		w := key.Load(keys[i])
		h := hash[K](c.hasher.Sum(w))
		if c.hasher.Func != nil {
			w, h = c.split(keys[i])
		}
		t := v.tableOf(h)
		words[i], hashes[i], headers[i] = w, h, t.headerAt(t.home(h))
	}
	for i := range n {
		states[i] = headers[i].loadState()
	}
	for i, h := range hashes[:n] {
		if m := headers[i].loadControl().matching(h); m != 0 {
			t := v.tableOf(h)
			entries[i] = t.entryAt(t.home(h), m, width)
		}
	}
	pause[K](afterControl)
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
		slots[i], _ = v.tableOf(hashes[i]).find(words[i], hashes[i])
	}
}
