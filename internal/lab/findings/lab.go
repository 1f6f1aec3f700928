// Package findings tests, on this machine, what PostgreSQL's developers
// reported in five threads of pgsql-hackers.
//
// A finding is one file: its [Claim], a function that measures the project's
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
	// test measures into the lab, then judges.
	test func(*lab) (judgement, error)
}

// The threads.
const (
	simplehashThread = `pgsql-hackers, "Use simplehash.h instead of dynahash in SMgr" (2021)`
	slruThread       = `pgsql-hackers, "SLRU optimization - configurable buffer pool and partitioning the SLRU lock" (2023)`
	freelistThread   = `pgsql-hackers, "Move unused buffers to freelist" (2013)`
	sharedLockThread = `pgsql-hackers, on wait-free shared LWLock acquisition (2013)`
	walThread        = `pgsql-hackers, on lock-free WAL reservation (2025)`
)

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
	l := &lab{Options: o, ctx: ctx}
	j, err := c.test(l)
	if err != nil {
		j = judgement{report.Inconclusive, "The experiments did not finish."}
	}
	return report.Finding{
		ID: c.ID, Claim: c.Text, Source: c.Source, Rule: c.Rule,
		Verdict: j.verdict, Reason: j.reason, Rows: l.rows, Charts: l.charts,
	}, err
}

// A lab runs one claim's experiments and keeps their results.
type lab struct {
	Options
	ctx    context.Context
	rows   []report.Evidence
	charts []report.Chart
}

// An entrant is a contestant with what its row shows beside its time.
type entrant struct {
	measure.Contestant
	published report.Published
	// counts, if set, is called after the timing.
	counts func() []report.Count
}

// race times the entrants in the same rounds, and records a row for each under
// the name of the case.
func (l *lab) race(name string, entrants ...entrant) ([]measure.Timing, error) {
	contestants := make([]measure.Contestant, len(entrants))
	for i, e := range entrants {
		contestants[i] = e.Contestant
	}
	timings, err := measure.Interleave(l.ctx, l.Timing, contestants...)
	for i, t := range timings {
		row := report.Evidence{Case: name, Name: entrants[i].Name, Time: t, Published: entrants[i].published}
		if entrants[i].counts != nil {
			row.Counts = entrants[i].counts()
		}
		l.rows = append(l.rows, row)
	}
	return timings, err
}

// tally records a row that has counts and no time.
func (l *lab) tally(caseName, name string, counts ...report.Count) {
	l.rows = append(l.rows, report.Evidence{Case: caseName, Name: name, Counts: counts})
}

// crowds returns the goroutine counts for a scaling curve: the powers of two
// below the number of cores, that number, and four goroutines a core. A quick
// run keeps one goroutine, one a core and four a core.
func (l *lab) crowds() []int {
	var counts []int
	for n := 1; n < l.Cores && (n == 1 || !l.Quick); n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, l.Cores, 4*l.Cores)
}

func seconds(s float64) report.Published { return report.Published{Value: s, Unit: report.Seconds} }
func tps(rate float64) report.Published  { return report.Published{Value: rate, Unit: report.TPS} }
