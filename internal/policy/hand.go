package policy

import "github.com/bufmap/bufmap/mapping"

const (
	// passesPerMiss is the hand's speed: of so many frames, one is evicted.
	passesPerMiss = 16

	// A sweep passes up to runsPerSweep runs of frames, spread evenly over the
	// pool. Neighbours were often filled together, so one long run would be no
	// fair sample, and might hold nothing but hot pages.
	runLength    = 64
	runsPerSweep = 32

	// The shield is up while proven pages have under this share of the frames.
	shieldPercent = 60

	// Lessons start this many misses apart, and grow rarer until they are a
	// small part of a miss's cost, or of a large pool's turnover.
	firstLesson        = 32
	slowestLesson      = 2048
	lessonsPerTurnover = 32
	lessonSlowdown     = 16 // each gap is longer by one part in so many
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
	a.sinceLesson++
}

// sweep moves the hand, and fills the shelves with the frames that it passes.
func (a *adaptive) sweep() {
	if a.sinceLesson >= a.lessonGap {
		a.model.learn(float64(a.sinceLesson) / float64(a.frames))
		a.sinceLesson = 0
		a.lessonGap = min(a.lessonGap+a.lessonGap/lessonSlowdown, max(slowestLesson, a.frames/lessonsPerTurnover))
	}
	if a.hand.sweep++; a.hand.sweep == a.hand.sweeps {
		a.hand.sweep = 0
		a.hand.lap++
	}
	a.shielded = a.provenPercent < shieldPercent
	a.ranking = &a.model.ranks[0]
	if a.shielded {
		a.ranking = &a.model.ranks[1]
	}

	a.shelves.clear()
	var passed, provenPages int
	for run := a.hand.sweep; run <= (a.frames-1)/runLength; run += a.hand.sweeps {
		from := run * runLength
		n := min(runLength, a.frames-from)
		provenPages += a.pass(from, n)
		passed += n
	}
	a.ghosts.poll(&a.model, passed, a.hand.lap)
	a.provenPercent = 100 * provenPages / passed
	a.cheapest, a.cleanest = a.shelves.start(), a.shelves.start()
	a.hand.credit = passed
	a.hand.passed += passed
}

// pass shelves a run of frames, counts the lap that begins for each, and returns
// how many are proven. Much of a miss's cost is here, so the frames that need more
// are dealt with first, and the second loop calls nothing.
func (a *adaptive) pass(from, n int) (provenPages int) {
	lap, records, marks := a.hand.lap, a.records[from:][:n], a.marks.counts[from:][:n]
	for i := range records {
		if r := &records[i]; marks[i].Load()|uint32(r.stage)|uint32(r.nominated) != 0 {
			a.visit(mapping.Slot(from + i))
		}
	}
	ranking, item := a.ranking, a.shelves.n
	for i := range records {
		r := &records[i]
		at := r.cellAt(lap - r.last)
		a.model.laps[at]++
		item++
		a.shelves.put(item, mapping.Slot(from+i), r.rank(ranking[at]))
		if r.class >= proven {
			provenPages++
		}
	}
	a.shelves.n = item
	return provenPages
}

// visit brings a frame's record up to date as the hand passes.
func (a *adaptive) visit(frame mapping.Slot) {
	r := &a.records[frame]
	r.nominated -= min(r.nominated, 1)
	if r.stage == settled {
		a.notice(frame)
	} else {
		r.last = a.hand.lap
	}
}

// notice moves the frame's hits, if any, from its mark to its history.
func (a *adaptive) notice(frame mapping.Slot) {
	if a.takeHits(frame) > 0 {
		r := &a.records[frame]
		a.model.reuse(&r.history, a.hand.lap)
		r.nominated = 0
	}
}

func (a *adaptive) hits(frame mapping.Slot) uint32 { return a.marks.counts[frame].Load() }

func (a *adaptive) takeHits(frame mapping.Slot) uint32 {
	if a.hits(frame) == 0 {
		return 0
	}
	return a.marks.counts[frame].Swap(0)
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
	case r.stage != settled:
		return rankFresh
	}
	return ofCell
}
