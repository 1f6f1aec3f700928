// Package findings tests, on this machine, what PostgreSQL's developers
// reported in five threads of pgsql-hackers.
//
// Each thread has a package under this one, and this one has what they share.
// A finding is one file there: its [Claim], a function that measures the project's
// real code, and a pure function that turns the measurements into a verdict by
// the claim's rule. The published figures are mostly times of a whole server,
// so a rule compares order and shape, never size.
package findings

import (
	"context"
	"time"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// A Claim is something that a thread reported or argued, with the way to test
// it.
type Claim struct {
	ID string
	// Source is the subject of the thread.
	Source string
	// Text states the claim, with its published figures.
	Text string
	// Rule says how the verdict follows from the rows.
	Rule string
	// Run measures into the lab, then judges.
	Run func(*Lab) (Judgement, error)
}

// Options says how to test claims.
type Options struct {
	// Quick trades narrow intervals for time: a claim takes four seconds at most.
	Quick bool
	Seed  uint64
	// Cores is the number of cores that the claims may use.
	Cores int
	// Timing, if its Rounds are set, overrides the lengths that Quick picks.
	Timing measure.Options
}

// Test runs the claim's experiments. With an error it returns the rows measured
// so far, under the verdict inconclusive.
func (c Claim) Test(ctx context.Context, o Options) (report.Finding, error) {
	if o.Timing.Rounds == 0 {
		o.Timing = measure.Options{Rounds: 21, Turn: 10 * time.Millisecond}
		if o.Quick {
			o.Timing = measure.Options{Rounds: 9, Turn: 4 * time.Millisecond}
		}
	}
	o.Timing.Seed = o.Seed
	l := &Lab{Options: o, Ctx: ctx}
	j, err := c.Run(l)
	if err != nil {
		j = Judgement{report.Inconclusive, "The experiments did not finish."}
	}
	return report.Finding{
		ID: c.ID, Claim: c.Text, Source: c.Source, Rule: c.Rule,
		Verdict: j.Verdict, Reason: j.Reason, Rows: l.Rows, Charts: l.Charts,
	}, err
}

// A Lab runs one claim's experiments and keeps their results.
type Lab struct {
	Options
	Ctx    context.Context
	Rows   []report.Evidence
	Charts []report.Chart
}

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
	contestants := make([]measure.Contestant, len(entrants))
	for i, e := range entrants {
		contestants[i] = e.Contestant
	}
	timings, err := measure.Interleave(l.Ctx, l.Timing, contestants...)
	for i, t := range timings {
		row := report.Evidence{Case: name, Name: entrants[i].Name, Time: t, Published: entrants[i].Published}
		if entrants[i].Counts != nil {
			row.Counts = entrants[i].Counts()
		}
		l.Rows = append(l.Rows, row)
	}
	return timings, err
}

// Tally records a row that has counts and no time.
func (l *Lab) Tally(caseName, name string, counts ...report.Count) {
	l.Rows = append(l.Rows, report.Evidence{Case: caseName, Name: name, Counts: counts})
}

// Crowds returns the goroutine counts for a scaling curve: the powers of two
// below the number of cores, that number, and four goroutines a core. A quick
// run keeps one goroutine, one a core and four a core.
func (l *Lab) Crowds() []int {
	var counts []int
	for n := 1; n < l.Cores && (n == 1 || !l.Quick); n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, l.Cores, 4*l.Cores)
}

// Seconds returns a published time.
func Seconds(s float64) report.Published { return report.Published{Value: s, Unit: report.Seconds} }

// TPS returns a published rate.
func TPS(rate float64) report.Published { return report.Published{Value: rate, Unit: report.TPS} }
