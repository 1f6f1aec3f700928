// Package findings tests, on this machine, what PostgreSQL's developers
// reported in five threads of pgsql-hackers.
//
// Each thread has a package under this one: smgr, slru, pool, locks and reservation.
// This one has what they share, and pgtables has PostgreSQL's two hash tables.
// A finding is one file of its thread's package: its [Claim], a function that
// measures the project's real code, and a pure function that turns the measurements
// into a verdict on each part of the claim. The published figures are mostly times
// of a whole server, so a rule compares order and shape, never size.
package findings

import (
	"context"
	"slices"
	"time"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/mapping"
)

// A Claim is something that a thread reported or argued, with the way to test
// it.
type Claim struct {
	ID string
	// Source is the subject of the thread.
	Source string
	// Headline states the claim in one line.
	Headline string
	// Text states the claim, with its published figures.
	Text string
	// Rule says how the verdict follows from the rows.
	Rule string
	// Solo says that one goroutine does all the timed work.
	Solo bool
	// Run records its measurements in the lab, and judges them.
	Run func(*Lab) (Judgement, error)
}

// Options says how to test claims.
type Options struct {
	// Quick trades narrow intervals for time: a claim takes a few seconds.
	Quick bool
	Seed  uint64
	// Cores is the number of cores that the claims may use.
	Cores int
	// Timing, if its Rounds are set, overrides the lengths that Quick picks.
	Timing measure.Options
}

// mostMemory is a little more than the largest claim takes.
const mostMemory = 256 << 20

// Test runs the claim's experiments. With an error it returns the rows measured
// so far, under the verdict inconclusive.
func (c Claim) Test(ctx context.Context, o Options) (report.Finding, error) {
	if err := memlimit.Check("a finding", mostMemory); err != nil {
		return report.Finding{ID: c.ID, Verdict: report.Inconclusive}, err
	}
	if o.Timing.Rounds == 0 {
		o.Timing = c.timing(o.Quick)
	}
	o.Timing.Seed = o.Seed
	l := &Lab{Options: o, Ctx: ctx, Machine: Machine{Cores: o.Cores}, solo: c.Solo}
	j, err := c.Run(l)
	if err != nil {
		j = Judgement{Reason: "The experiments did not finish."}
	}
	f := report.Finding{ID: c.ID, Headline: c.Headline, Claim: c.Text, Source: c.Source, Rule: c.Rule, Rows: l.Rows, Charts: l.Charts}
	if f.Busy() {
		j = j.onBusyMachine()
	}
	f.Verdict, f.Parts, f.Reason = j.Verdict(), j.Parts, j.Reason
	return f, err
}

// timing picks many short turns. Most end before the scheduler or a neighbour
// can cut in, and the median ignores the rest. Several goroutines need longer
// turns, to outlast the waking of their threads.
func (c Claim) timing(quick bool) measure.Options {
	o := measure.Options{Rounds: 15, Turn: 2500 * time.Microsecond}
	if c.Solo {
		o = measure.Options{Rounds: 75, Turn: 400 * time.Microsecond}
	}
	if !quick {
		o.Rounds *= 4
	}
	return o
}

// A Lab runs one claim's experiments and keeps their results.
type Lab struct {
	Options
	Ctx     context.Context
	Rows    []report.Evidence
	Charts  []report.Chart
	Machine Machine
	solo    bool
}

// Shared returns an experiment that runs once for all the claims that call it. Each
// later claim gets the first one's results, and its rows.
func Shared[T any](experiment func(*Lab) (T, error)) func(*Lab) (T, error) {
	var results T
	var rows []report.Evidence
	return func(l *Lab) (_ T, err error) {
		if rows != nil {
			l.Rows = append(l.Rows, rows...)
			return results, nil
		}
		before := len(l.Rows)
		if results, err = experiment(l); err == nil {
			rows = slices.Clone(l.Rows[before:])
		}
		return results, err
	}
}

// Tally records a row that has counts and no time.
func (l *Lab) Tally(caseName, name string, counts ...report.Count) {
	l.Rows = append(l.Rows, report.Evidence{Case: caseName, Name: name, Counts: counts})
}

// ShapeCounts returns the counts that describe a table.
func ShapeCounts(s mapping.Stats) []report.Count {
	return []report.Count{
		{Key: "load", Value: float64(s.Members) / float64(s.Size)},
		{Key: "avg_chain", Value: float64(s.TotalChain) / float64(s.Members)},
		{Key: "max_chain", Value: float64(s.MaxChain)},
	}
}

// Seconds returns a published time, or no figure for zero.
func Seconds(s float64) report.Published {
	if s == 0 {
		return report.Published{}
	}
	return report.Published{Value: s, Unit: report.Seconds}
}

// TPS returns a published rate.
func TPS(rate float64) report.Published { return report.Published{Value: rate, Unit: report.TPS} }
