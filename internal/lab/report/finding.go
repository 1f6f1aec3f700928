package report

import (
	"slices"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/chart"
)

// A Verdict says whether a published claim held on this machine.
type Verdict string

// The verdicts.
const (
	Reproduced     Verdict = "reproduced"
	NotReproduced  Verdict = "not reproduced"
	Inconclusive   Verdict = "inconclusive"
	NeedsMoreCores Verdict = "needs more cores"
)

// A Finding is a claim, tested.
type Finding struct {
	ID, Claim, Source string
	// Headline is the claim in one line.
	Headline string
	// Rule says how the verdict follows from the rows.
	Rule    string
	Verdict Verdict
	// Parts are the claim's statements, the main one first. The worst of their
	// verdicts is the finding's.
	Parts []Part
	// Reason says what the parts' figures do not, in a sentence or three.
	Reason string
	Rows   []Evidence
	// Charts are the finding's curves. The chart of published beside measured
	// figures is not among them: the page draws it from the rows.
	Charts []Chart
}

// Busy reports whether the machine was busy while any row was timed.
func (f Finding) Busy() bool {
	return slices.ContainsFunc(f.Rows, func(e Evidence) bool { return e.Time.Busy })
}

// Evidence is one row of a finding.
type Evidence struct {
	// Case names the experiment. Rows of one case were timed in the same
	// rounds, stand together, and are shown relative to the first of them.
	Case string
	// Name names the contestant, in at most 28 characters.
	Name string
	// Time has no samples in a row that only counts.
	Time measure.Timing
	// Published is the thread's figure for this row, if it has one.
	Published Published
	// Counts are figures that are counted, not timed. At most three fit a terminal.
	Counts []Count
}

// A Published figure is a time, or a rate if its unit is [TPS]. The zero value
// is no figure.
type Published struct {
	Value float64
	Unit  Unit
}

// A Unit is the unit of a published figure.
type Unit string

// The units of published figures.
const (
	Seconds Unit = "s"
	TPS     Unit = "TPS"
)

// A Count is a named figure. Key is its JSON name: short, in snake case.
type Count struct {
	Key   string
	Value float64
}

// A finding gives its curves in these terms of package chart.
type (
	// A Chart is a set of curves.
	Chart = chart.Chart
	// An Axis has a label and a scale.
	Axis = chart.Axis
	// A Point may have an interval.
	Point = chart.Point
	// A Guide is a labelled vertical line.
	Guide = chart.Guide
)

// At returns the point that shows a timing at x.
func At(x float64, t measure.Timing) Point { return Point{X: x, Y: t.Median, Low: t.Low, High: t.High} }
