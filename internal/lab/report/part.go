package report

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A Part is one statement of a claim, with a verdict of its own.
type Part struct {
	Claim   string
	Verdict Verdict
	// Quantity names the figure, as in "the add's speed over the spinlock's".
	Quantity string
	// Measured is the figure. A count has no interval: its ends are zero.
	Measured measure.Estimate
	// Published is the thread's figure for the same quantity, or zero.
	Published float64
}

func (p Part) interval() (low, high figure) {
	if p.Measured.Low == 0 && p.Measured.High == 0 {
		return unknown, unknown
	}
	return figure(p.Measured.Low), figure(p.Measured.High)
}

// Figure words the measurement: "its speed over theirs: 1.71 (1.68-1.74); published 1.06".
func (p Part) Figure() string {
	value := figure(p.Measured.Median)
	if !value.known() {
		return p.Quantity + ": not measured"
	}
	shown := value.short()
	if low, high := p.interval(); (low + high).known() {
		decimals := min(value.decimals(), 2)
		shown = fmt.Sprintf("%s (%s-%s)", value.fixed(decimals), low.fixed(decimals), high.fixed(decimals))
	}
	if published := unlessZero(p.Published); published.known() {
		shown += "; published " + published.fixed(-1)
	}
	return p.Quantity + ": " + shown
}

// line is the whole part, for the formats that have no place for its fields.
func (p Part) line() string { return fmt.Sprintf("%s: %s [%s]", p.Verdict, p.Claim, p.Figure()) }

func (p Part) record() record {
	low, high := p.interval()
	return record{
		textField("claim", p.Claim),
		textField("verdict", string(p.Verdict)),
		textField("figure", p.Figure()),
		numberField("value", figure(p.Measured.Median)),
		numberField("low", low),
		numberField("high", high),
		numberField("published", unlessZero(p.Published)),
	}
}

// DecidingFigure is that of the first part whose verdict is the finding's. A
// finding that has no such part gives its reason.
func (f Finding) DecidingFigure() string {
	i := slices.IndexFunc(f.Parts, func(p Part) bool { return p.Verdict == f.Verdict })
	if i < 0 {
		return f.Reason
	}
	return f.Parts[i].Figure()
}
