package policy

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/mapping"
)

const (
	// passesPerMiss is the hand's speed: of so many frames, one is evicted.
	passesPerMiss = 16

	// A sweep passes up to runsPerSweep runs of frames, spread evenly over the
	// pool. Neighbours were often filled together, so one long run would be no
	// fair sample, and might hold nothing but hot pages.
	runLength    = 64
	runsPerSweep = 32

	// Reused pages are protected while they have under this share of the frames.
	protectedPercent = 60

	// Trainings start this many misses apart, and grow rarer until they are a
	// small part of a miss's cost, or of a large pool's turnover.
	firstTraining        = 32
	slowestTraining      = 2048
	trainingsPerTurnover = 32
	trainingSlowdown     = 16 // each gap is longer by one part in so many
)

// A hand goes round the pool in sweeps. Sweep i of a lap passes every run whose
// number is i modulo sweeps.
type hand struct {
	lap           uint16
	sweep, sweeps int // the latest, of so many in a lap
	credit        int // frames passed that misses have not yet paid for
	passed        int // since Next began
}

func (h *hand) resize(frames int) {
	h.sweeps = (frames-1)/(runLength*runsPerSweep) + 1
	h.sweep, h.credit = min(h.sweep, h.sweeps-1), 0
}

// lapAt is the lap in which the hand last passed the frame.
func (h *hand) lapAt(frame mapping.Slot) uint16 {
	if uint32(frame)/runLength%uint32(h.sweeps) > uint32(h.sweep) {
		return h.lap - 1
	}
	return h.lap
}

// tick moves time on by one miss.
func (a *adaptive) tick() {
	if a.hand.credit <= 0 {
		a.sweep()
	}
	a.hand.credit -= passesPerMiss
	a.sinceTraining++
}

// sweep moves the hand, and fills the buckets with the frames that it passes.
func (a *adaptive) sweep() {
	if a.sinceTraining >= a.trainingGap {
		a.model.retrain(float64(a.sinceTraining) / float64(a.frames))
		a.sinceTraining = 0
		a.trainingGap = min(a.trainingGap+a.trainingGap/trainingSlowdown, max(slowestTraining, a.frames/trainingsPerTurnover))
	}
	if a.hand.sweep++; a.hand.sweep == a.hand.sweeps {
		a.hand.sweep = 0
		a.hand.lap++
	}
	a.protecting = a.reusedPercent < protectedPercent
	a.ranking = &a.model.ranks[0]
	if a.protecting {
		a.ranking = &a.model.ranks[1]
	}

	a.buckets.clear()
	var passed, reusedPages int
	for run := a.hand.sweep; run <= (a.frames-1)/runLength; run += a.hand.sweeps {
		from := run * runLength
		n := min(runLength, a.frames-from)
		reusedPages += a.pass(from, n)
		passed += n
	}
	a.ghosts.poll(&a.model, passed, a.hand.lap)
	a.reusedPercent = 100 * reusedPages / passed
	a.cheapest, a.cleanest = a.buckets.start(), a.buckets.start()
	a.hand.credit = passed
	a.hand.passed += passed
}

// pass sorts a run of frames into the buckets, counts the lap that begins for each, and
// returns how many are reused.
func (a *adaptive) pass(from, n int) (reusedPages int) {
	var ranks [runLength]rank
	records, counts := a.records[from:][:n], a.usage.counts[from:][:n]
	for i := 0; ; i++ {
		var more int
		i, more = a.model.rankResting(records, counts, i, ranks[:], a.ranking, a.hand.lap)
		reusedPages += more
		if i == n {
			break
		}
		a.visit(mapping.Slot(from + i))
		r := &records[i]
		at := r.cellAt(a.hand.lap - r.last)
		a.model.laps[at]++
		ranks[i] = r.rank(a.ranking[at])
		reusedPages += at.reused()
	}
	a.buckets.addRun(mapping.Slot(from), ranks[:n])
	return reusedPages
}

// rankResting is pass for the frames from i on, up to the first that needs a visit. Much
// of a miss's cost is here, so it is a loop that calls nothing and keeps to its registers.
//
//go:noinline
func (m *model) rankResting(records []record, counts []atomic.Uint32, i int, ranks []rank, ranking *ranking, lap uint16) (_, reusedPages int) {
	counts, ranks, _, _ = counts[:len(records)], ranks[:len(records)], ranking[0], m.laps[0]
	for ; uint(i) < uint(len(records)); i++ {
		r := &records[i]
		if uint32(uint16(r.stage)|uint16(r.nominated)<<8)|counts[i].Load() != 0 {
			break
		}
		at := r.cellAt(lap - r.last)
		m.laps[at]++
		ranks[i] = ranking[at]
		reusedPages += at.reused()
	}
	return i, reusedPages
}

// visit brings a frame's record up to date as the hand passes.
func (a *adaptive) visit(frame mapping.Slot) {
	r := &a.records[frame]
	r.nominated -= min(r.nominated, 1)
	switch {
	case r.stage == steady:
		a.recordHits(frame)
	case r.stage != reserved:
		r.last = a.hand.lap
	case r.nominated == 0:
		a.cancelReservation(r)
	}
}

// recordHits moves the frame's hits, if any, from its usage count to its history.
func (a *adaptive) recordHits(frame mapping.Slot) {
	if a.takeHits(frame) > 0 {
		r := &a.records[frame]
		a.model.reuse(&r.history, a.hand.lap)
		r.nominated = 0
	}
}

func (a *adaptive) hits(frame mapping.Slot) uint32 { return a.usage.counts[frame].Load() }

func (a *adaptive) takeHits(frame mapping.Slot) uint32 {
	if a.hits(frame) == 0 {
		return 0
	}
	return a.usage.counts[frame].Swap(0)
}

// rank is the frame's rank if it has no hits.
func (a *adaptive) rank(frame mapping.Slot) rank {
	r := &a.records[frame]
	return r.rank(a.ranking[r.cellAt(a.hand.lap-r.last)])
}

// rank overrides the rank of the record's cell where it must.
func (r *record) rank(ofCell rank) rank {
	switch {
	case r.nominated > 0:
		return rankNominated
	case r.stage != steady:
		return rankFresh
	}
	return ofCell
}
