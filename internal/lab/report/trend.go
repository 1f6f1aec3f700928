package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
