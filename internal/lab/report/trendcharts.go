package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/chart"
)

func (t trend) axis() Axis {
	label := map[string]string{
		"fill": "fill factor asked for", "bank_size": "bank size (slots)", "frames": "pool size (frames)",
		headroom.key: "headroom (capacity over entries)", skew.key: "skew (Zipf's exponent)",
	}[t.x.key]
	// Counts are mostly doubled, and shares stepped.
	return Axis{Label: cmp.Or(label, t.x.title()), Log: t.values()[0] >= 1 && t.x.key != skew.key}
}

// curves draws something of each row against the parameter.
func (t trend) curves(what, unit string, at func(x float64, r Row) Point) chart.Curves {
	c := chart.Curves{
		Caption: chart.Caption{Title: what + " against " + t.x.title(), Subtitle: t.subtitle},
		X:       t.axis(), Y: Axis{Label: unit},
	}
	for _, line := range t.lines {
		s := chart.Series{Name: line.name}
		for _, row := range line.rows {
			s.Points = append(s.Points, at(t.at(row), row))
		}
		c.Series = append(c.Series, chart.Curve{Series: s})
	}
	return c
}

// timeCurves draws one of each row's timings, with the rows that lack the parameter as levels.
func (t trend) timeCurves(what, unit string, timing func(Row) measure.Timing) chart.Curves {
	c := t.curves(what, unit, func(x float64, r Row) Point { return At(x, timing(r)) })
	xs := t.values()
	for _, l := range t.levels {
		time := timing(l.rows[0])
		ends := chart.Series{Name: l.name, Points: []Point{At(xs[0], time), At(xs[len(xs)-1], time)}}
		c.Series = append(c.Series, chart.Curve{Series: ends, Manner: chart.Level})
	}
	c.Y.Log = widelySpread(c.Series)
	return c
}

func (t trend) timeChart() []chart.Drawing {
	c := t.timeCurves("Time", timeLabel, func(r Row) measure.Timing { return r.Time })
	switch t.x.key {
	case "bank_size":
		c.Guides = t.crossovers()
	case "fill": // A table that has just doubled is far emptier than its fill factor suggests.
		c.Subtitle = t.loadsReached() + c.Subtitle
	}
	return c.Drawable()
}

func (t trend) loadsReached() string {
	if len(t.lines) != 1 || t.lines[0].rows[0].Stats == nil {
		return ""
	}
	var loads []string
	for _, row := range t.lines[0].rows {
		loads = append(loads, row.shape().load.fixed(2))
	}
	return "loads really reached: " + strings.Join(loads, ", ") + "; "
}

// costChart draws the gravest cost, other than time, that the parameter changes.
func (t trend) costChart() []chart.Drawing {
	for _, cost := range []struct {
		what, unit string
		of         func(Row) figure
	}{
		{"Conflict misses", "conflict misses (% of lookups)", func(r Row) figure { return 100 * r.conflictShare() }},
		{"Refused inserts", "refused inserts (%)", func(r Row) figure { return 100 * r.refusedShare() }},
		{"Memory", "memory (bytes per entry)", func(r Row) figure { return unlessZero(r.BytesPerEntry) }},
	} {
		if t.changes(cost.of) {
			return t.curves(cost.what, cost.unit, func(x float64, r Row) Point { return Point{X: x, Y: float64(cost.of(r))} }).Drawable()
		}
	}
	return nil
}

// changes reports whether a figure differs along some line, by enough to be seen.
func (t trend) changes(y func(Row) figure) bool {
	const visible = 0.02
	return slices.ContainsFunc(t.lines, func(c contender) bool {
		first := float64(y(c.rows[0]))
		return slices.ContainsFunc(c.rows, func(r Row) bool { return math.Abs(float64(y(r))-first) > visible*math.Abs(first) })
	})
}

// widelySpread reports whether, on a linear axis, the slowest would squash the others against zero.
func widelySpread(series []chart.Curve) bool {
	const widestSpread = 12
	fastest, slowest := math.Inf(1), 0.0
	for _, s := range series {
		for _, p := range s.Points {
			fastest, slowest = min(fastest, p.Y), max(slowest, p.Y)
		}
	}
	return slowest > widestSpread*fastest
}

// crossovers finds where each line falls behind each level, the fastest first.
func (t trend) crossovers() []Guide {
	const most = 4
	var guides []Guide
	for _, rival := range t.levels {
		for _, line := range t.lines {
			if x, ok := t.crossover(line, rival.rows[0].Time); ok && len(guides) < most {
				guides = append(guides, Guide{X: x, Label: fmt.Sprintf("%s falls behind %s near %.0f", line.name, rival.name, x)})
			}
		}
	}
	return guides
}

// crossover finds the value from which the line stays slower than its rival,
// beyond the noise. It is where the two cross on a logarithmic axis.
func (t trend) crossover(line contender, rival measure.Timing) (float64, bool) {
	slower := func(r Row) bool {
		return len(r.Time.Samples) > 0 && len(rival.Samples) > 0 && measure.Compare(r.Time, rival).Slower()
	}
	i := len(line.rows)
	for i > 0 && slower(line.rows[i-1]) {
		i--
	}
	if i == 0 || i == len(line.rows) {
		return 0, false
	}
	before, after := line.rows[i-1], line.rows[i]
	part := 0.0
	if rise := after.Time.Median - before.Time.Median; rise > 0 {
		part = min(1, max(0, (rival.Median-before.Time.Median)/rise))
	}
	return t.at(before) * math.Pow(t.at(after)/t.at(before), part), true
}
