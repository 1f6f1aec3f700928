package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/report/chart"
)

const (
	timeLabel   = "time (ns per operation)"
	memoryLabel = "memory (bytes per entry)"
	// mostOfAKind bounds the page: a large sweep gets charts of its first races.
	mostOfAKind = 4
	mostBars    = 12
)

// gallery returns the charts that the report's rows support, and the number of
// others that it left out.
func (r *Report) gallery() (shown []chart.Drawing, leftOut int) {
	add := func(sets [][]Row, kind func([]Row) []chart.Drawing) {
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
	for _, key := range sweptKeys(r.Rows) {
		add(races, settingCharts(key))
	}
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

func scaling(key, axisLabel string) func([]Row) []chart.Drawing {
	return func(rows []Row) []chart.Drawing {
		t, ok := newTrend(rows, key)
		if !ok {
			return nil
		}
		return t.timeChart(Axis{Label: axisLabel, Log: true}).Drawable()
	}
}

func raceCaption(title string, rows []Row) chart.Caption {
	_, fixed := partition(parametersOf(rows), rows)
	return chart.Caption{Title: title, Subtitle: heading(fixed, rows)}
}

func rankingChart(rows []Row) []chart.Drawing {
	b := chart.Bars{Caption: raceCaption("Ranking, with 95% intervals", rows), Axis: Axis{Label: timeLabel}}
	if len(rows) > mostBars {
		b.Title = fmt.Sprintf("The fastest %d of %d, with 95%% intervals", mostBars, len(rows))
	}
	by := naming(parametersOf(rows), rows)
	for i, row := range rows[:min(len(rows), mostBars)] {
		if median, low, high := estimates(row.Time); median > 0 && (median + low + high).known() {
			b.Groups = append(b.Groups, chart.BarGroup{
				Name: label(by, row) + bracketed("rank "+race(rows).rank(i)), Contestant: label(by, row),
				Bars: []chart.Bar{{Value: float64(median), Low: float64(low), High: float64(high), Label: median.rounded()}},
			})
		}
	}
	if len(b.Groups) < 2 {
		return nil
	}
	b.CutOutliers()
	return []chart.Drawing{b}
}

// memoryChart gives each row a marker of its own if there are enough, and
// otherwise each strategy.
func memoryChart(rows []Row) []chart.Drawing {
	if !slices.ContainsFunc(rows, func(r Row) bool { return r.BytesPerEntry != rows[0].BytesPerEntry }) {
		return nil
	}
	by := naming(parametersOf(rows), rows)
	if len(rows) > chart.DistinctMarkers {
		by = []parameter{parameterNamed(parameters, "strategy")}
	}
	plot := Chart{Scatter: true, X: Axis{Label: memoryLabel}}
	for _, row := range rows {
		plot.Add(label(by, row), At(float64(unlessZero(row.BytesPerEntry)), row.Time))
	}
	c := plot.Curves()
	c.Caption, c.Y = raceCaption("Time against memory", rows), timeAxis(c.Series)
	return c.Drawable()
}

// gallery returns the finding's charts: published beside measured for each case
// that has both, then its own.
func (f Finding) gallery() []chart.Drawing {
	var charts []chart.Drawing
	for _, c := range f.cases() {
		charts = append(charts, f.publishedChart(c)...)
	}
	for _, c := range f.Charts {
		charts = append(charts, c.Curves().Drawable()...)
	}
	return charts
}

// publishedChart compares ratios, since the published figures are mostly a
// whole server's and ours are nanoseconds.
func (f Finding) publishedChart(rows []Evidence) []chart.Drawing {
	rows = slices.DeleteFunc(slices.Clone(rows), func(e Evidence) bool { return !e.timed() || e.Published.Value == 0 })
	if len(rows) < 2 {
		return nil
	}
	b := chart.Bars{
		Caption: chart.Caption{Title: "Published beside measured", Subtitle: f.ID + ": " + rows[0].Case},
		Axis:    Axis{Label: "time, relative to the first (less is faster)"},
		Kinds:   []string{"measured, 95% interval", "published"},
	}
	for _, e := range rows {
		ours, theirs := e.over(rows[0]), e.Published.over(rows[0].Published)
		if (figure(ours.Median+ours.Low+ours.High) + theirs).known() {
			b.Groups = append(b.Groups, chart.BarGroup{Name: e.Name, Bars: []chart.Bar{
				{Value: ours.Median, Low: ours.Low, High: ours.High, Label: figure(ours.Median).times()},
				{Value: float64(theirs), Label: theirs.times()},
			}})
		}
	}
	if len(b.Groups) < 2 {
		return nil
	}
	return []chart.Drawing{b}
}
