package findings

import (
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// An Entrant is a contestant with what its row shows beside its time.
type Entrant struct {
	measure.Contestant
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
func (l *Lab) RaceParallel(name string, goroutines int, entrants ...Entrant) ([]measure.Timing, error) {
	return l.race(name, goroutines, l.Timing, [][]Entrant{entrants})
}

// A race of copies has so many, each of which takes this share of the usual rounds.
// A crowd's times vary more from copy to copy, so it has crowdCopies times as many.
const copies, roundsShare, crowdCopies = 12, 3, 3

// RaceCopies is [Lab.RaceParallel] for a close race. Where its data happens to lie
// can move a contestant's time by a tenth, in every round alike, so more rounds
// alone would only make a wrong figure look sure. This pools the rounds of several
// copies of the entrants. The counts are those of the first.
//
// Of a curve over crowds, only the race with a goroutine on each core is judged.
// The others get one copy.
func (l *Lab) RaceCopies(name string, goroutines int, newEntrants func() ([]Entrant, error)) ([]measure.Timing, error) {
	o, n := l.Timing, 1
	if l.solo || goroutines == l.Cores {
		o.Rounds, n = max(1, o.Rounds/roundsShare), min(copies, o.Rounds)
	}
	if goroutines == l.Cores && goroutines > 1 && l.Timing.Rounds >= copies {
		n *= crowdCopies
	}
	// All are made first, so that none gets the memory of another.
	fields := make([][]Entrant, n)
	for i := range fields {
		var err error
		if fields[i], err = newEntrants(); err != nil {
			return nil, err
		}
	}
	return l.race(name, goroutines, o, fields)
}

// race times one field of entrants after another. With an error it still records
// the rounds so far.
func (l *Lab) race(name string, goroutines int, o measure.Options, fields [][]Entrant) (_ []measure.Timing, err error) {
	o.Goroutines = goroutines
	entrants := fields[0]
	pooled := make([]measure.Timing, len(entrants))
	for n := 0; n < len(fields) && err == nil; n++ {
		var contestants []measure.Contestant
		for _, e := range fields[n] {
			contestants = append(contestants, e.Contestant)
		}
		var timings []measure.Timing
		timings, err = measure.Interleave(l.Ctx, o, contestants...)
		for i, t := range timings {
			pooled[i] = measure.Join(pooled[i], t)
		}
		o.Seed++
	}
	if len(pooled[0].Samples) == 0 {
		return nil, err
	}
	for i, e := range entrants {
		row := report.Evidence{Case: name, Name: e.Name, Time: pooled[i], Published: e.Published}
		if e.Counts != nil {
			row.Counts = e.Counts()
		}
		l.Rows = append(l.Rows, row)
	}
	return pooled, err
}
