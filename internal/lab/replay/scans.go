package replay

import "github.com/bufmap/bufmap/internal/lab/trace"

// scans are the sequential scans of a trace. A trace does not label them, so they are
// found by their shape: as a [processRun] if the trace names its processes, and among
// the remaining references as follows.
//
// A streak is references to consecutive blocks of a fork, each soon after the last.
// Random references make short ones by chance. A streak that gets long becomes a run,
// which can resume from its front block however long its client pauses. A run may skip
// a few blocks, since parallel workers overtake one another and a trace of system calls
// lacks the hits. It wraps from the fork's end to its start, as the server's
// synchronised scans do, and ends when it has covered the fork once.
//
// A run is a scan if it reaches either end of its fork. One that does not is a range
// that was found through an index, and has no ring.
type scans struct {
	of          []uint32 // by event: an index of runs
	runs        []run    // the first stands for none
	processRuns int      // so many of the runs after the first were processRuns
}

type run struct {
	length   int64 // in blocks
	anchored bool  // at an end of its fork
	// tableSize is what the server would weigh against the pool, or 0 if the run is no scan.
	tableSize int64
	// Of its events, late were to blocks that it had skipped.
	events, late uint32
	last         uint32 // its latest event
	front        uint32 // a place
	seen         uint32 // its fork's clock at the latest event
	client, fork uint32
	beneath      uint32 // the run that came to its front before it, and waits there too
}

const (
	// runLength is the length of a streak that is too long to be chance.
	runLength = 16
	// firmLength is the length of a streak that is likelier a new scan than one that
	// has resumed, and so does not take over a run that it comes to.
	firmLength = 3
	// maxGap is how many references to a fork others may make between two of a streak's.
	maxGap = 64
	// A run may skip leastSlack blocks, or in a large fork one in slackShare: a
	// parallel worker takes up to a thousandth of the fork at a time.
	leastSlack, slackShare = 4, 256
)

// A placeState is the streaks and runs that have lately come to a place.
type placeState struct {
	// streak is the length of one that has come this far, with its event and its time.
	streak, event, seen uint32
	waiting             uint32 // the latest run to wait here
	skippedBy           uint32 // a run that may yet come back for this block
}

type scanFinder struct {
	scans
	layout
	trace    *trace.Trace
	states   []placeState // by place
	previous []uint32     // by event: the one before it in its streak or processRun
	// By fork: its references so far, and its run that moved last.
	clocks, latest []uint32
}

func findScans(t *trace.Trace) scans {
	f := scanFinder{
		scans: scans{of: make([]uint32, len(t.Refs)), runs: make([]run, 1)}, layout: newLayout(t.Tags),
		trace: t, states: make([]placeState, len(t.Tags)), previous: make([]uint32, len(t.Refs)),
	}
	f.clocks, f.latest = make([]uint32, len(f.forks)), make([]uint32, len(f.forks))
	if t.Clients != nil {
		processFinder{&f, make([]uint32, len(t.Tags))}.findRuns()
		f.processRuns = len(f.runs) - 1
	}
	for at, page := range t.Refs {
		if t.Kind(at).CanMiss() && f.of[at] == 0 {
			f.assign(uint32(at), f.placeOf[page])
		}
	}
	return f.scans
}

// assign adds a reference, which is to the place i, to the run or streak that it best continues.
func (f *scanFinder) assign(event, i uint32) {
	fork, j := f.places[i].fork, f.before(i)
	f.clocks[fork]++
	now, here, below := f.clocks[fork], &f.states[i], &f.states[j]

	var streak, waiting uint32
	if f.distance(j, i) == 1 {
		if waiting = f.waitingAt(j, f.trace.Client(int(event))); now-below.seen <= maxGap {
			streak = below.streak
		}
	}
	latest, skipper := &f.runs[f.latest[fork]], &f.runs[here.skippedBy]
	switch {
	case waiting != 0 && (streak < firmLength || f.runs[waiting].seen > below.seen):
		f.advance(waiting, event, i)
	case streak >= firmLength:
		f.lengthen(event, i, j, streak)
	case here.skippedBy != 0 && (!f.ended(skipper) || now-skipper.seen <= maxGap):
		f.join(here.skippedBy, event)
		skipper.late++
		here.skippedBy = 0
	case f.latest[fork] != 0 && now-latest.seen <= maxGap && f.maySkipTo(latest, i):
		f.advance(f.latest[fork], event, i)
	default:
		f.lengthen(event, i, j, streak)
	}
}

// waitingAt returns the client's own run at a place, or else the latest to come, or 0.
func (f *scanFinder) waitingAt(i, client uint32) uint32 {
	const most = 16 // A run that its client abandoned stays in the list, which must not make the search slow.
	for n, tried := f.states[i].waiting, 0; n != 0 && tried < most; n, tried = f.runs[n].beneath, tried+1 {
		if f.runs[n].client == client {
			return n
		}
	}
	return f.states[i].waiting
}

func (f *scanFinder) ended(r *run) bool { return r.length >= f.size(r.front) }

func (f *scanFinder) maySkipTo(r *run, i uint32) bool {
	blocks := f.distance(r.front, i)
	return !f.ended(r) && blocks > 0 && blocks <= f.slack(i)
}

// slack returns the blocks that a run may skip in a place's fork.
func (f *scanFinder) slack(i uint32) int64 {
	return max(leastSlack, int64(f.extentOf(i).last-f.extentOf(i).first)/slackShare)
}

// nearStart reports whether a streak from its fork's start could still be short at a place.
func (f *scanFinder) nearStart(i uint32) bool { return i-f.extentOf(i).first < runLength+leastSlack }

// lengthen takes the streak, which may be empty, from the place j on to i.
func (f *scanFinder) lengthen(event, i, j, streak uint32) {
	if streak > 0 {
		f.previous[event], f.states[j].streak = f.states[j].event, 0
	}
	if here := &f.states[i]; streak+1 < runLength {
		here.streak, here.event, here.seen = streak+1, event, f.clocks[f.places[i].fork]
		return
	}
	n := uint32(len(f.runs))
	f.runs = append(f.runs, run{length: runLength, events: runLength - 1, anchored: f.nearStart(i)})
	for e, k := event, 1; k < runLength; k++ {
		e = f.previous[e]
		f.of[e] = n
	}
	f.arrive(n, event, i)
}

// advance moves a run that is waiting on to the place i.
func (f *scanFinder) advance(n, event, i uint32) {
	r := &f.runs[n]
	link := &f.states[r.front].waiting
	for *link != n {
		link = &f.runs[*link].beneath
	}
	*link = r.beneath
	for j := f.before(i); j != r.front; j = f.before(j) {
		f.states[j].skippedBy = n
	}
	r.length += f.distance(r.front, i)
	r.anchored = r.anchored || i < r.front
	f.arrive(n, event, i)
}

func (f *scanFinder) arrive(n, event, i uint32) {
	r := &f.runs[n]
	r.front, r.client, r.anchored = i, f.trace.Client(int(event)), r.anchored || i == f.extentOf(i).last
	if r.anchored {
		r.tableSize = r.length
	}
	if f.latest[f.places[i].fork] = n; !f.ended(r) {
		r.beneath, f.states[i].waiting = f.states[i].waiting, n
	}
	f.join(n, event)
}

func (f *scanFinder) join(n, event uint32) {
	r := &f.runs[n]
	r.events++
	f.of[event], r.last, r.seen = n, event, f.clocks[f.places[r.front].fork]
}
