package optimistic

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// batchSize is the number of lookups in flight together.
const batchSize = 64

// A probe is a lookup in flight.
type probe struct {
	words  key.Words
	hash   hash
	header *header
	state  uint64
	entry  *entry // the first whose mark matches, or nil
}

// LookupBatch sets slots[i] to the slot of keys[i], or to NoSlot for a miss. It
// panics if slots is shorter than keys. In a table too large for the cache it is
// much faster than as many calls of Lookup.
func (r *reader[K]) LookupBatch(keys []K, slots []mapping.Slot) {
	if len(slots) < len(keys) {
		panic("optimistic: LookupBatch was given fewer slots than keys")
	}
	for len(keys) > 0 {
		n := min(len(keys), batchSize)
		r.lookupTogether(keys[:n], slots[:n])
		keys, slots = keys[n:], slots[n:]
	}
}

// lookupTogether takes every lookup through one step before any takes the next.
// No step waits for its own loads, so their cache misses overlap.
func (r *reader[K]) lookupTogether(keys []K, slots []mapping.Slot) {
	var (
		k     K
		space [batchSize]probe
	)
	t, probes := r.current.Load(), space[:len(keys)]

	for i := range probes {
		p := &probes[i]
		if r.hasher.Direct {
			w := key.Load(keys[i])
			p.words, p.hash = w, hash(key.Mix(r.hasher.Sum(w)))
		} else {
			p.words, p.hash = r.split(keys[i])
		}
		p.header = t.headerAt(t.home(p.hash))
		p.state = atomic.LoadUint64(&p.header.state)
	}

	for i := range probes {
		p := &probes[i]
		if m := matching(atomic.LoadUint64(&p.header.marks), p.hash.mark()); m != 0 {
			p.entry = t.entryAt(t.home(p.hash), m.first(), widthOf(k))
			p.entry.touch(widthOf(k))
		}
	}
	pause(afterMarks)

	for i := range probes {
		p := &probes[i]
		if e := p.entry; e != nil {
			diff, tail := e.differs(p.words, widthOf(k)), e.tail(p.words, widthOf(k))
			if diff|tail>>32 == 0 && atomic.LoadUint64(&p.header.state) == p.state {
				slots[i] = mapping.Slot(tail)
				continue
			}
		} else if p.state&p.hash.filterBit() == 0 {
			slots[i] = mapping.NoSlot
			continue
		}
		slots[i], _ = find[K](t, p.words, p.hash)
	}
}
