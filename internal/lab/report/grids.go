package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/grid"
)

func addTiming(g *grid.Grid, rows int, timing func(row int) measure.Timing) {
	g.Add(grid.Column{Title: "ns/op"}, rows, func(i int) string {
		median, _, _ := estimates(timing(i))
		return median.rounded()
	})
	g.Add(grid.Column{Title: "95% interval"}, rows, func(i int) string {
		_, low, high := estimates(timing(i))
		if !low.known() || !high.known() {
			return ""
		}
		return low.rounded() + "-" + high.rounded()
	})
}

func (r *Report) hasTie() bool {
	for _, c := range r.races() {
		for i := range c {
			if c.tied(i) {
				return true
			}
		}
	}
	return false
}

func (c race) rank(i int) string {
	switch {
	case c[i].Rank == 0:
		return ""
	case c.tied(i):
		return strconv.Itoa(c[i].Rank) + "="
	}
	return strconv.Itoa(c[i].Rank)
}

func (c race) grid() grid.Grid {
	varying, fixed := partition(parametersOf(c), c)
	g := grid.Grid{Heading: heading(fixed, c)}
	add := func(title string, cell func(Row) string) {
		g.Add(grid.Column{Title: title}, len(c), func(i int) string { return cell(c[i]) })
	}
	topic := func(title string, cell func(Row) string) {
		g.Add(grid.Column{Title: title, Topic: true}, len(c), func(i int) string { return cell(c[i]) })
	}
	g.Add(grid.Column{Title: "rank", Left: true, Key: true}, len(c), c.rank)
	for _, p := range varying {
		g.Add(grid.Column{Title: p.title(), Left: p.name != nil, Key: true}, len(c), func(i int) string { return p.show(c[i]) })
	}
	addTiming(&g, len(c), func(i int) measure.Timing { return c[i].Time })
	g.Add(grid.Column{Title: "rel. time"}, len(c), func(i int) string { return c.relative(i).times() })
	topic("p99 time", func(r Row) string { p99, _ := r.latency(); return p99.duration() })
	add("max time", func(r Row) string { _, longest := r.latency(); return longest.duration() })
	topic("bytes /entry", func(r Row) string { return unlessZero(r.BytesPerEntry).fixed(1) })
	if slices.ContainsFunc(c, func(r Row) bool { return r.Misses > 0 }) {
		topic("misses", func(r Row) string { return figure(r.Misses).count() })
		topic("conflict misses", func(r Row) string { return withShare(r.conflicts(), r.conflictShare()) })
	}
	topic("refused inserts", func(r Row) string { return withShare(unlessZero(float64(r.Refused)), r.refusedShare()) })
	topic("load", func(r Row) string { return r.shape().load.fixed(2) })
	add("avg chain", func(r Row) string { return r.shape().avgChain.fixed(2) })
	add("max chain", func(r Row) string { return r.shape().maxChain.count() })
	return g
}

// withShare writes "1,500 (0.75%)".
func withShare(count, share figure) string {
	return suffixed(count.count(), bracketed(share.percent()))
}

func bracketed(s string) string {
	if s == "" {
		return ""
	}
	return " (" + s + ")"
}

// grids returns the finding's rows. Neighbouring cases that have the same kinds
// of figure share a grid.
func (f Finding) grids() []grid.Grid {
	kinds := func(c []Evidence) string {
		return strconv.FormatBool(slices.ContainsFunc(c, Evidence.timed)) + strings.Join(countKeys(c), " ")
	}
	var grids []grid.Grid
	for _, cases := range runs(f.cases(), kinds) {
		grids = append(grids, evidenceGrid(cases))
	}
	return grids
}

func countKeys(rows []Evidence) []string {
	var keys []string
	for _, e := range rows {
		for _, c := range e.Counts {
			if !slices.Contains(keys, c.Key) {
				keys = append(keys, c.Key)
			}
		}
	}
	return keys
}

func evidenceGrid(cases [][]Evidence) grid.Grid {
	var g grid.Grid
	var rows, firsts []Evidence
	for _, c := range cases {
		g.Groups = append(append(g.Groups, c[0].Case), make([]string, len(c)-1)...)
		rows, firsts = append(rows, c...), append(firsts, slices.Repeat(c[:1], len(c))...)
	}
	if len(cases) == 1 {
		g = grid.Grid{Heading: rows[0].Case}
	}
	n := len(rows)
	g.Add(grid.Column{Left: true, Key: true}, n, func(i int) string { return rows[i].Name })
	addTiming(&g, n, func(i int) measure.Timing { return rows[i].Time })
	g.Add(grid.Column{Title: "rel. time"}, n, func(i int) string { return figure(rows[i].over(firsts[i]).Median).times() })
	g.Add(grid.Column{Title: "published rel. time"}, n, func(i int) string { return rows[i].Published.over(firsts[i].Published).times() })
	g.Add(grid.Column{Title: "published"}, n, func(i int) string { return rows[i].Published.show() })
	for k, key := range countKeys(rows) {
		counts := make([]figure, n)
		for i, e := range rows {
			counts[i] = e.count(key)
		}
		decimals := sharedDecimals(counts)
		g.Add(grid.Column{Title: words(key), Topic: k == 0}, n, func(i int) string { return counts[i].fixed(decimals) })
	}
	return g
}

func (r *Report) verdictGrid() grid.Grid {
	g, all := grid.Grid{Heading: "Verdicts" + bracketed(r.tally())}, r.Findings
	g.Add(grid.Column{Left: true, Key: true}, len(all), func(i int) string { return all[i].ID })
	g.Add(grid.Column{Left: true}, len(all), func(i int) string { return string(all[i].Verdict) })
	g.Add(grid.Column{Left: true}, len(all), func(i int) string { return all[i].DecidingFigure() })
	return g
}

func (l List) grid() grid.Grid {
	g := grid.Grid{Heading: l.Title}
	g.Add(grid.Column{Left: true, Key: true}, len(l.Items), func(i int) string { return l.Items[i].Name })
	g.Add(grid.Column{Left: true}, len(l.Items), func(i int) string { return l.Items[i].About })
	return g
}
