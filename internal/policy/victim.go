package policy

import (
	"iter"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// nominationLaps is how long a nomination stands. A freelist of a sixteenth of
// the pool is used up in one lap.
const nominationLaps = 8

// Next makes at most two sweeps.
func (a *adaptive) Next(need Need) (frame mapping.Slot, passed int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hand.passed = 0
	a.tick()
	if frame = a.choose(need, 0); frame == mapping.NoSlot {
		// What is touched in the instant after this sweep must do, or busy
		// readers could keep every frame out of reach.
		a.sweep()
		frame = a.choose(need, maxHits)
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

// choose takes the lowest frame in the buckets that meets the need and has at most
// so many hits, or a clean one not far above it.
func (a *adaptive) choose(need Need, hits uint32) mapping.Slot {
	highest, from := rankNominated, &a.cheapest
	if need.Background {
		highest = rankFresh // It is for the freelist, where the others are already.
	}
	if need.Limit == Clean {
		from = &a.cleanest
	}
	frame, status, _ := a.seek(from, highest, need.Limit, hits)
	if frame == mapping.NoSlot {
		return frame
	}
	if status == Clean || need.Background {
		a.skips.metClean(a.frames)
	} else if a.skips.metDirty() {
		clean, _, refused := a.seek(&a.cleanest, a.nearly(from.rank), Clean, 0)
		a.skips.left -= int64(refused)
		if clean != mapping.NoSlot {
			frame, from = clean, &a.cleanest
		}
	}
	a.buckets.skip(from)
	return frame
}

// seek moves the cursor to the next frame that is no better than when it was
// sorted, and within the limit. It counts those that were above the limit.
func (a *adaptive) seek(c *cursor, highest rank, limit Status, hits uint32) (_ mapping.Slot, _ Status, refused int) {
	for ; ; a.buckets.skip(c) {
		frame := a.buckets.peek(c, highest)
		if frame == mapping.NoSlot {
			return frame, InUse, refused
		}
		if a.stale(frame, c.rank, hits) {
			continue
		}
		if status := a.status(frame); status <= limit {
			return frame, status, refused
		}
		refused++
	}
}

// nearly is the highest rank that is given up to put off a write of the given
// one: that of any newcomer while they crowd the pool, or else four times the worth.
func (a *adaptive) nearly(dirty rank) rank {
	switch {
	case dirty > rankLearned:
		return dirty
	case a.protecting:
		return rankLearned
	}
	return min(dirty+2*ranksPerDoubling, rankLearned)
}

// A skipBudget limits the passing over of dirty frames. Putting a write off pays only
// if somebody else makes it. If nobody does, cold dirty pages fill the pool, so
// once the budget has run out they go in their turn, until fetches stop meeting any.
type skipBudget struct {
	left        int64 // dirty frames that may yet be passed over
	cleanStreak int   // nominations since a fetch met one
}

const (
	// skipsPerFrame lets a quarter of the pool wait for two turnovers.
	skipsPerFrame = 2 * turnover / 4
	// The budget is restored after a lap, and so many nominations, without one.
	minCleanStreak = 64
)

func (p *skipBudget) reset(frames int) { *p = skipBudget{left: skipsPerFrame * int64(frames)} }

func (p *skipBudget) metClean(frames int) {
	if p.cleanStreak++; p.cleanStreak >= max(minCleanStreak, frames/passesPerMiss) {
		p.reset(frames)
	}
}

func (p *skipBudget) metDirty() bool {
	p.cleanStreak = 0
	return p.left > 0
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

// Upcoming knows only the latest sweep, and yields no more than its lowest quarter.
func (a *adaptive) Upcoming(n int) iter.Seq[mapping.Slot] {
	return func(yield func(mapping.Slot) bool) { slices.Values(a.lowest(n))(yield) }
}

func (a *adaptive) lowest(n int) (frames []mapping.Slot) {
	a.mu.Lock()
	defer a.mu.Unlock()
	n = min(n, a.buckets.n/4+1)
	for c := a.cheapest; len(frames) < n; a.buckets.skip(&c) {
		frame := a.buckets.peek(&c, rankTouched)
		if frame == mapping.NoSlot {
			break
		}
		if !a.stale(frame, c.rank, 0) {
			frames = append(frames, frame)
		}
	}
	return frames
}

// stale reports whether the frame has more than so many hits, or has risen above
// its bucket.
func (a *adaptive) stale(frame mapping.Slot, bucket rank, hits uint32) bool {
	return a.hits(frame) > hits || a.rank(frame) > bucket
}
