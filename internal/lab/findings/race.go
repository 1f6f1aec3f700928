package findings

import (
	"cmp"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// An Entrant is a contestant with what its row shows beside its time.
type Entrant struct {
	measure.Contestant
	// Case, if set, replaces the race's name in this row.
	Case      string
	Published report.Published
	// Counts, if set, is called after the timing.
	Counts func() []report.Count
}

// Race times the entrants in the same rounds, and records a row for each under
// the name of the case.
func (l *Lab) Race(name string, entrants ...Entrant) ([]measure.Timing, error) {
	return l.RaceParallel(name, 1, entrants...)
}

// RaceParallel is [Lab.Race] for entrants of so many goroutines each.
//
// A race may last only a quarter of a second, and one burst of other work can cover
// it. So a race on a busy machine is run again, up to twice, unless that did not
// help an earlier race.
func (l *Lab) RaceParallel(name string, goroutines int, entrants ...Entrant) ([]measure.Timing, error) {
	tries := 3
	if (report.Finding{Rows: l.Rows}).Busy() {
		tries = 1
	}
	o := l.Timing
	o.Goroutines = goroutines
	for try := 1; ; try++ {
		timings, err := l.interleave(o, entrants)
		if err != nil || !timings[0].Busy || try == tries {
			l.record(name, entrants, timings)
			return timings, err
		}
	}
}

// RaceCopies is [Lab.RaceParallel] for a close race. Where a contestant's data
// happens to lie can move its time by a tenth, in every round alike, so more rounds
// would only narrow the interval around a wrong figure. This races several copies of
// the entrants, one after another, and pools their rounds. The counts are those of
// the first copy.
//
// What contention costs also drifts, by half or more in spells of a second or
// longer, so neighbouring rounds agree far better than two runs do. With several
// goroutines there are therefore more copies, and each gives one sample: its median.
//
// Of a curve over goroutines, only the race with one on each core is judged. The
// others get one copy.
func (l *Lab) RaceCopies(name string, goroutines int, newEntrants func() ([]Entrant, error)) (_ []measure.Timing, err error) {
	if !l.solo && goroutines != l.Cores {
		entrants, err := newEntrants()
		if err != nil {
			return nil, err
		}
		return l.RaceParallel(name, goroutines, entrants...)
	}
	count, roundsShare := 12, 3
	if goroutines > 1 {
		count, roundsShare = 36, 5
	}
	o := l.Timing
	o.Goroutines, o.Rounds = goroutines, o.Rounds/roundsShare
	if o.Rounds == 0 {
		count, o.Rounds = 1, l.Timing.Rounds
	}
	// All are made first, so that none gets the memory of another.
	copies := make([][]Entrant, count)
	for i := range copies {
		if copies[i], err = newEntrants(); err != nil {
			return nil, err
		}
	}
	pooled := make([]measure.Timing, len(copies[0]))
	for n := 0; n < count && err == nil; n++ {
		var timings []measure.Timing
		timings, err = l.interleave(o, copies[n])
		for i, t := range timings {
			if goroutines > 1 {
				t.Samples = []float64{t.Median}
			}
			pooled[i] = measure.Join(pooled[i], t)
		}
		o.Seed++
	}
	l.record(name, copies[0], pooled)
	return pooled, err
}

func (l *Lab) interleave(o measure.Options, entrants []Entrant) ([]measure.Timing, error) {
	contestants := make([]measure.Contestant, len(entrants))
	for i, e := range entrants {
		contestants[i] = e.Contestant
	}
	return measure.Interleave(l.Ctx, o, contestants...)
}

// record adds a row for each entrant that has finished a round.
func (l *Lab) record(name string, entrants []Entrant, timings []measure.Timing) {
	for i, t := range timings {
		if len(t.Samples) == 0 {
			continue
		}
		e := entrants[i]
		row := report.Evidence{Case: cmp.Or(e.Case, name), Name: e.Name, Time: t, Published: e.Published}
		if e.Counts != nil {
			row.Counts = e.Counts()
		}
		l.Rows = append(l.Rows, row)
	}
}
