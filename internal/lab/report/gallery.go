package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/chart"
)

const (
	timeLabel = "time (ns per operation)"
	// These bound the page: a large sweep gets charts of its first races.
	mostCharts = 12
	mostBars   = 12
)

// loadKeys are those of the numbers that make a load. The others make a table.
var loadKeys = []string{"goroutines", "entries", "frames", skew.key}

// gallery returns the report's charts, at most two for each race, and the number
// of others that it left out.
func (r *Report) gallery() (shown []chart.Drawing, leftOut int) {
	key, sets := r.longestTrend()
	for _, rows := range sets {
		shown = append(shown, raceCharts(rows, key)...)
	}
	leftOut = max(0, len(shown)-mostCharts)
	shown = shown[:len(shown)-leftOut]
	if len(r.Rows) == 0 || len(shown) < 2*len(r.races()) {
		shown = append(shown, r.missChart()...)
	}
	return shown, leftOut
}

// longestTrend returns the key of the parameter that was tried at the most values, if any
// was tried at two, and the rows of each chart against it. A parameter of the load wins
// a tie, since one chart then shows several races.
func (r *Report) longestTrend() (key string, sets [][]Row) {
	races := runs(r.Rows, func(row Row) int { return row.Race })
	sets, longest := races, 0
	try := func(k string, candidates [][]Row) {
		for _, rows := range candidates {
			if steps := newTrend(rows, k).steps(); steps > longest {
				key, sets, longest = k, candidates, steps
			}
		}
	}
	for _, k := range loadKeys {
		try(k, r.racesAlong(k))
	}
	for _, k := range []string{"bank_size", "fill", "partitions", headroom.key} {
		try(k, races)
	}
	for _, p := range ownParameters(r.Rows) {
		try(p.key, races)
	}
	return key, sets
}

// racesAlong joins the races whose loads differ only in one parameter. A race whose
// rows differ in entries, as under --pin-load, goes by its fewest.
func (r *Report) racesAlong(key string) [][]Row {
	load := without(parametersWith(nil), key, "strategy", "hash", "fill", "bank_size", "scan", "partitions", headroom.key)
	var sets [][]Row
	for _, races := range groupBy(r.races(), func(c race) string {
		return label(load, slices.MinFunc(c, func(a, b Row) int { return cmp.Compare(a.Entries, b.Entries) }))
	}) {
		sets = append(sets, slices.Concat(races...))
	}
	return sets
}

// raceCharts returns a chart of the rows' times: against the parameter with that key, or
// else as a ranking. A second has the longest operation, if that was measured, or else
// what a table's setting costs.
func raceCharts(rows []Row, key string) []chart.Drawing {
	t := newTrend(rows, key)
	switch {
	case t.steps() == 0:
		var charts []chart.Drawing
		for _, c := range runs(rows, func(r Row) int { return r.Race }) {
			charts = slices.Concat(charts, race(c).rankingChart(), race(c).latencyChart())
		}
		return charts
	case len(rows[0].Max.Samples) > 0:
		longest := t.timeCurves("Longest operation", "time (ns)", func(r Row) measure.Timing { return r.Max })
		return append(t.timeChart(), longest.Drawable()...)
	case slices.Contains(loadKeys, key):
		return t.timeChart()
	}
	return append(t.timeChart(), newTrend(rows, key, "scan").costChart()...) // The scan changes only the time.
}

func (c race) rankingChart() []chart.Drawing {
	return c.bars("Ranking, with 95% intervals", timeLabel, func(i int) chart.Bar {
		t := c[i].Time
		return chart.Bar{Value: t.Median, Low: t.Low, High: t.High, Label: figure(t.Median).rounded() + bracketed("rank "+c.rank(i))}
	})
}

func (c race) latencyChart() []chart.Drawing {
	return c.bars("Longest operation", "time (µs)", func(i int) chart.Bar {
		p99, longest := c[i].latency()
		return chart.Bar{Value: float64(longest / 1000), Label: longest.duration() + bracketed("p99 "+p99.duration())}
	})
}

// bars returns a chart with a bar for each of the fastest rows, unless fewer than two have one.
func (c race) bars(title, unit string, bar func(row int) chart.Bar) []chart.Drawing {
	_, fixed := partition(parametersOf(c), c)
	b := chart.Bars{Caption: chart.Caption{Title: title, Subtitle: heading(fixed, c)}, Axis: Axis{Label: unit}}
	if len(c) > mostBars {
		b.Subtitle = fmt.Sprintf("the fastest %d of %d; %s", mostBars, len(c), b.Subtitle)
	}
	by := naming(parametersOf(c), c)
	for i, row := range c[:min(len(c), mostBars)] {
		if bar := bar(i); bar.Value > 0 && figure(bar.Value+bar.Low+bar.High).known() {
			b.Groups = append(b.Groups, chart.BarGroup{Name: label(by, row), Bars: []chart.Bar{bar}})
		}
	}
	if len(b.Groups) < 2 {
		return nil
	}
	b.CutOutliers()
	return []chart.Drawing{b}
}

// gallery returns the finding's charts: its own, then published beside measured. Cases
// that are relative to the same contestant share one of those.
func (f Finding) gallery() []chart.Drawing {
	var charts []chart.Drawing
	for _, c := range f.Charts {
		charts = append(charts, c.Curves().Drawable()...)
	}
	var published [][]Evidence
	for _, c := range f.cases() {
		if c = slices.DeleteFunc(slices.Clone(c), func(e Evidence) bool { return !e.timed() || e.Published.Value == 0 }); len(c) > 1 {
			published = append(published, c)
		}
	}
	for _, cases := range groupBy(published, func(c []Evidence) string { return c[0].Name }) {
		charts = append(charts, f.publishedChart(cases)...)
	}
	return charts
}

// publishedChart compares ratios to the first row of each case, since the published
// figures are mostly a whole server's and ours are nanoseconds.
func (f Finding) publishedChart(cases [][]Evidence) []chart.Drawing {
	first := cases[0][0]
	b := chart.Bars{
		Caption: chart.Caption{Title: "Published beside measured", Subtitle: f.ID},
		Axis:    Axis{Label: "relative time (less is faster)"},
		Kinds:   []string{"measured, 95% interval", "published"},
		Guides:  []Guide{{X: 1, Label: first.Name}},
	}
	if len(cases) == 1 {
		b.Subtitle += ": " + first.Case
	}
	for _, c := range cases {
		for _, e := range c[1:] {
			name := e.Name
			if len(cases) > 1 {
				name = e.Case + ": " + name
			}
			if ours, theirs := e.over(c[0]), e.Published.over(c[0].Published); (figure(ours.Median+ours.Low+ours.High) + theirs).known() {
				b.Groups = append(b.Groups, chart.BarGroup{Name: name, Bars: []chart.Bar{
					{Value: ours.Median, Low: ours.Low, High: ours.High, Label: figure(ours.Median).times()},
					{Value: float64(theirs), Label: theirs.times()},
				}})
			}
		}
	}
	if len(b.Groups) == 0 {
		return nil
	}
	return []chart.Drawing{b}
}
