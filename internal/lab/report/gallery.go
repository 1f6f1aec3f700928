package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	timeLabel = "time (ns per operation)"
	// mostOfAKind bounds the page: a large sweep gets charts of its first races.
	mostOfAKind = 4
	mostBars    = 12
)

// gallery returns the charts that the report's rows support, and the number of
// others that it left out.
func (r *Report) gallery() (shown []drawing, leftOut int) {
	add := func(sets [][]Row, kind func([]Row) []drawing) {
		n := 0
		for _, rows := range sets {
			switch charts := kind(rows); {
			case len(charts) == 0:
			case n < mostOfAKind:
				shown, n = append(shown, charts...), n+1
			default:
				leftOut += len(charts)
			}
		}
	}
	shown = r.missChart()
	races := runs(r.Rows, func(row Row) int { return row.Race })
	add(races, fillCharts)
	add(races, bankCharts)
	add(races, scaling("partitions", "partitions"))
	add(r.racesAlong("entries"), scaling("entries", "entries"))
	add(r.racesAlong("goroutines"), scaling("goroutines", "goroutines"))
	add(r.racesAlong("frames"), scaling("frames", "pool size (frames)"))
	add(races, rankingChart)
	add(races, memoryChart)
	return shown, leftOut
}

// racesAlong joins the races whose loads differ only in one parameter. A pinned
// load goes by its fewest entries.
func (r *Report) racesAlong(key string) [][]Row {
	load := without(parameters, key, "strategy", "hash", "fill", "bank_size", "scan", "partitions")
	var sets [][]Row
	for _, races := range groupBy(r.races(), func(c race) string {
		return label(load, slices.MinFunc(c, func(a, b Row) int { return cmp.Compare(a.Entries, b.Entries) }))
	}) {
		sets = append(sets, slices.Concat(races...))
	}
	return sets
}

func scaling(key, axisLabel string) func([]Row) []drawing {
	return func(rows []Row) []drawing {
		t, ok := newTrend(rows, key)
		if !ok {
			return nil
		}
		return t.timeChart(Axis{axisLabel, true}).drawable()
	}
}

// fillCharts shows the load beside the time, since a table that has just
// doubled is far emptier than its fill factor suggests.
func fillCharts(rows []Row) []drawing {
	t, ok := newTrend(rows, "fill")
	if !ok {
		return nil
	}
	x := Axis{Label: "fill factor asked for"}
	times := t.timeChart(x)
	if len(t.lines) == 1 && t.lines[0].rows[0].Stats != nil {
		var loads []string
		for _, row := range t.lines[0].rows {
			loads = append(loads, row.shape().load.fixed(2))
		}
		times.subtitle = "loads really reached: " + strings.Join(loads, ", ") + "; " + times.subtitle
	}
	loads := t.chart("Load really reached", x, Axis{Label: "load (entries per bucket)"},
		func(x float64, r Row) Point { return Point{X: x, Y: float64(r.shape().load)} })
	return append(times.drawable(), loads.drawable()...)
}

// bankCharts shows both sides of the trade: a larger bank takes longer to scan
// and has fewer conflicts.
func bankCharts(rows []Row) []drawing {
	t, ok := newTrend(rows, "bank_size")
	if !ok {
		return nil
	}
	x := Axis{"bank size (slots)", true}
	times := t.timeChart(x)
	times.marks = t.crossovers()
	t, _ = newTrend(rows, "bank_size", "scan") // The scan does not change what misses.
	conflicts := t.chart("Conflict misses against bank size", x, Axis{Label: "conflict misses (% of lookups)"},
		func(x float64, r Row) Point { return Point{X: x, Y: float64(100 * r.conflictShare())} })
	return append(times.drawable(), conflicts.drawable()...)
}

func raceCaption(title string, rows []Row) caption {
	_, fixed := partition(parameters, rows)
	return caption{title, heading(fixed, rows)}
}

func rankingChart(rows []Row) []drawing {
	b := bars{caption: raceCaption("Ranking, with 95% intervals", rows), axis: Axis{Label: timeLabel}}
	if len(rows) > mostBars {
		b.title = fmt.Sprintf("The fastest %d of %d, with 95%% intervals", mostBars, len(rows))
	}
	by := naming(parameters, rows)
	for i, row := range rows[:min(len(rows), mostBars)] {
		if median, low, high := estimates(row.Time); median > 0 && (median + low + high).known() {
			b.groups = append(b.groups, barGroup{
				name: label(by, row) + bracketed("rank "+race(rows).rank(i)), contestant: label(by, row),
				bars: []bar{{value: float64(median), low: float64(low), high: float64(high), label: median.rounded()}},
			})
		}
	}
	if len(b.groups) < 2 {
		return nil
	}
	b.cutOutliers()
	return []drawing{b}
}

// memoryChart gives each row a marker of its own if there are enough, and
// otherwise each strategy.
func memoryChart(rows []Row) []drawing {
	if !slices.ContainsFunc(rows, func(r Row) bool { return r.BytesPerEntry != rows[0].BytesPerEntry }) {
		return nil
	}
	by := naming(parameters, rows)
	if len(rows) > distinctMarkers {
		by = []parameter{parameterNamed("strategy")}
	}
	chart := Chart{Scatter: true, X: Axis{Label: "memory (bytes per entry)"}}
	for _, row := range rows {
		chart.Add(label(by, row), At(float64(unlessZero(row.BytesPerEntry)), row.Time))
	}
	c := chart.curves()
	c.caption, c.y = raceCaption("Time against memory", rows), timeAxis(c.series)
	return c.drawable()
}

// gallery returns the finding's charts: published beside measured for each case
// that has both, then its own.
func (f Finding) gallery() []drawing {
	var charts []drawing
	for _, c := range f.cases() {
		charts = append(charts, f.publishedChart(c)...)
	}
	for _, c := range f.Charts {
		charts = append(charts, c.curves().drawable()...)
	}
	return charts
}

// publishedChart compares ratios, since the published figures are mostly a
// whole server's and ours are nanoseconds.
func (f Finding) publishedChart(rows []Evidence) []drawing {
	rows = slices.DeleteFunc(slices.Clone(rows), func(e Evidence) bool { return !e.timed() || e.Published.Value == 0 })
	if len(rows) < 2 {
		return nil
	}
	b := bars{
		caption: caption{"Published beside measured", f.ID + ": " + rows[0].Case},
		axis:    Axis{Label: "time, relative to the first (less is faster)"},
		kinds:   []string{"measured, 95% interval", "published"},
	}
	for _, e := range rows {
		ours, theirs := e.over(rows[0]), e.Published.over(rows[0].Published)
		if (figure(ours.Median+ours.Low+ours.High) + theirs).known() {
			b.groups = append(b.groups, barGroup{name: e.Name, bars: []bar{
				{value: ours.Median, low: ours.Low, high: ours.High, label: figure(ours.Median).times()},
				{value: float64(theirs), label: theirs.times()},
			}})
		}
	}
	if len(b.groups) < 2 {
		return nil
	}
	return []drawing{b}
}
