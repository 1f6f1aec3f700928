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

// A trend is rows, sorted out for a chart against one parameter.
type trend struct {
	x        parameter
	subtitle string
	// lines have the parameter, and levels lack it.
	lines, levels []contender
}

// A contender is the rows that differ only in a trend's parameter, in its order.
type contender struct {
	name string
	rows []Row
}

func parameterNamed(all []parameter, key string) parameter {
	return all[slices.IndexFunc(all, func(p parameter) bool { return p.key == key })]
}

func without(all []parameter, keys ...string) []parameter {
	return slices.DeleteFunc(slices.Clone(all), func(p parameter) bool { return slices.Contains(keys, p.key) })
}

// label names a row by some of its parameters: "banked, bank size 16, scalar".
func label(by []parameter, row Row) string {
	var parts []string
	for _, p := range by {
		switch value := p.show(row); {
		case value == "":
		case p.key == "hash":
			parts = append(parts, value+" hash")
		case p.name != nil && p.key != mix.key:
			parts = append(parts, value)
		default:
			parts = append(parts, p.title()+" "+value)
		}
	}
	return strings.Join(parts, ", ")
}

// naming returns those of the parameters that it takes to tell the rows apart.
// One that follows from the strategy, as relnode's hash does, is not among them.
func naming(all []parameter, rows []Row) []parameter {
	strategies := groupBy(rows, func(r Row) string { return r.Strategy })
	return slices.DeleteFunc(slices.Clone(all), func(p parameter) bool {
		return p.key != "strategy" && !slices.ContainsFunc(strategies, p.varies)
	})
}

// groupBy keeps the groups in the order of their first members.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// newTrend sorts out the rows along the parameter with that key. Parameters named in ignore
// do not tell contenders apart, and nor do entries, which follow the fill under --pin-load.
func newTrend(rows []Row, key string, ignore ...string) trend {
	all := parametersOf(rows)
	if !slices.ContainsFunc(all, func(p parameter) bool { return p.key == key }) {
		return trend{} // It is a setting of a strategy that this race left out.
	}
	t := trend{x: parameterNamed(all, key)}
	others := without(all, append(ignore, key)...)
	_, fixed := partition(others, rows)
	t.subtitle = heading(fixed, rows)
	by := naming(without(others, "entries"), rows)
	for _, group := range groupBy(rows, func(r Row) string { return label(by, r) }) {
		slices.SortStableFunc(group, func(a, b Row) int { return cmp.Compare(t.at(a), t.at(b)) })
		group = slices.CompactFunc(group, func(a, b Row) bool { return t.x.show(a) == t.x.show(b) })
		if c := (contender{label(by, group[0]), group}); !t.x.number(group[len(group)-1]).known() {
			t.levels = append(t.levels, c)
		} else {
			t.lines = append(t.lines, c)
		}
	}
	t.trim()
	return t
}

// steps returns the most steps from one value to the next that any line takes.
func (t trend) steps() (most int) {
	for _, c := range t.lines {
		most = max(most, len(c.rows)-1)
	}
	return most
}

// at returns the row's place along the trend.
func (t trend) at(r Row) float64 { return float64(t.x.number(r)) }

// trim keeps as many contenders as have colours: the fastest, which races put first.
func (t *trend) trim() {
	const levelsKept = 3
	total := len(t.lines) + len(t.levels)
	if total <= chart.DistinctMarkers {
		return
	}
	// A line of one point shows no trend, so those go first.
	slices.SortStableFunc(t.lines, func(a, b contender) int { return cmp.Compare(len(b.rows), len(a.rows)) })
	t.lines = t.lines[:min(len(t.lines), chart.DistinctMarkers-min(len(t.levels), levelsKept))]
	t.levels = t.levels[:chart.DistinctMarkers-len(t.lines)]
	t.subtitle = fmt.Sprintf("%d of %d series; %s", chart.DistinctMarkers, total, t.subtitle)
}

// values returns the parameter's values, in order.
func (t trend) values() []float64 {
	var xs []float64
	for _, c := range t.lines {
		for _, row := range c.rows {
			xs = append(xs, t.at(row))
		}
	}
	slices.Sort(xs)
	return slices.Compact(xs)
}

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
		c.Marks = t.crossovers()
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

// crossovers marks where each line falls behind each level, the fastest first.
func (t trend) crossovers() []Mark {
	const most = 4
	var marks []Mark
	for _, rival := range t.levels {
		for _, line := range t.lines {
			if x, ok := t.crossover(line, rival.rows[0].Time); ok && len(marks) < most {
				marks = append(marks, Mark{X: x, Label: fmt.Sprintf("%s falls behind %s near %.0f", line.name, rival.name, x)})
			}
		}
	}
	return marks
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
