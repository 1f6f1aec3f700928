package optimistic

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// batchSize is the number of lookups in flight together.
const batchSize = 64

// A probe is a lookup in flight.
type probe[K comparable] struct {
	words  key.Words
	hash   hash[K]
	header *header[K]
	state  uint64
	entry  *entry[K] // the first whose mark matches, or nil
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
	var space [batchSize]probe[K]
	t, probes := r.current.Load(), space[:len(keys)]

	for i := range probes {
		p := &probes[i]
		if r.hasher.Direct {
			w := key.Load(keys[i])
			p.words, p.hash = w, hash[K](r.hasher.Sum(w))
		} else {
			p.words, p.hash = r.split(keys[i])
		}
		p.header = t.headerAt(t.home(p.hash))
		p.state = p.header.loadState()
	}

	for i := range probes {
		p := &probes[i]
		if m := p.header.matching(p.hash.mark()); m != 0 {
			p.entry = t.entryAt(t.home(p.hash), m.first())
			p.entry.touch(t.width())
		}
	}
	t.pause(afterMarks)

	for i := range probes {
		p := &probes[i]
		if e := p.entry; e != nil {
			diff, tail := e.differs(p.words, t.width()), e.tail(t.lastWord(p.words), t.width())
			if diff|tail>>32 == 0 && p.header.loadState() == p.state {
				slots[i] = mapping.Slot(tail)
				continue
			}
		} else if !p.hash.mayHaveSpilled(p.state) {
			slots[i] = mapping.NoSlot
			continue
		}
		slots[i], _ = t.find(p.words, p.hash)
	}
}
