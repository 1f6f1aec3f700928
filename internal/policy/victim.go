package policy

import "github.com/bufmap/bufmap/mapping"

// nominationLaps is how long a nomination stands. A dirty victim that still waits for
// its write by then is nominated again.
const nominationLaps = 8

// Next makes at most two sweeps.
func (a *adaptive) Next(limit Status) (frame mapping.Slot, passed int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hand.passed = 0
	a.tick()
	if frame = a.choose(limit, 0); frame == mapping.NoSlot {
		// What is touched in the instant after this sweep must do, or busy
		// readers could keep every frame out of reach.
		a.sweep()
		frame = a.choose(limit, maxHits)
	}
	if frame != mapping.NoSlot {
		a.nominate(frame)
	}
	return frame, a.hand.passed
}

func (a *adaptive) nominate(frame mapping.Slot) {
	a.makeSteady(frame)
	a.recordHits(frame)
	a.records[frame].nominated = nominationLaps
}

// choose takes the lowest frame in the buckets that is within the limit, has at most so many
// hits, and is no better than when it was sorted. A search for a clean frame has a cursor of
// its own, so that the dirty ones which it passes keep their turn.
func (a *adaptive) choose(limit Status, hits uint32) mapping.Slot {
	c := &a.cheapest
	if limit == Clean {
		c = &a.cleanest
	}
	for {
		frame := a.buckets.peek(c)
		if frame == mapping.NoSlot {
			return frame
		}
		chosen := a.hits(frame) <= hits && a.rank(frame) <= c.rank && a.status(frame) <= limit
		if a.buckets.skip(c); chosen {
			return frame
		}
	}
}

func (a *adaptive) Among(bank []mapping.Slot, limit Status, origin Origin) mapping.Slot {
	a.mu.Lock()
	defer a.mu.Unlock()
	if origin != Scanned {
		a.tick()
	}
	victim, lowest := mapping.NoSlot, rankNominated
	for _, frame := range bank {
		if r := a.heat(frame); r < lowest && a.status(frame) <= limit {
			victim, lowest = frame, r
		}
	}
	if victim != mapping.NoSlot {
		a.nominate(victim)
	}
	return victim
}

func (a *adaptive) Heat(frame mapping.Slot) uint8 {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r := &a.records[frame]; a.hits(frame) == 0 && (r.stage == fresh || r.stage == ghostPending) {
		return uint8(a.ranking[r.cellAt(0)]) // To be fresh is no sign of use to come.
	}
	return uint8(a.heat(frame))
}

// heat is the frame's rank, with the hits that the hand has yet to see.
func (a *adaptive) heat(frame mapping.Slot) rank {
	r := a.rank(frame)
	if hits := a.hits(frame); hits > 0 && r != rankFresh {
		return rankTouched + rank(hits)
	}
	if r == rankNominated {
		return rankUnwanted
	}
	return r
}
