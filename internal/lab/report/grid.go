package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A grid is a table for people, which the terminal and the page both show. Its
// fields are exported for the page's template.
type grid struct {
	Heading string
	Columns []column
	// Groups, if it is set, has a subheading for each row that starts a group.
	Groups []string
}

type column struct {
	Title string
	Cells []string
	// Left is set for words. Numbers stand to the right.
	Left bool
	// key marks a column that says which row this is.
	key bool
	// topic marks the best place to cut a grid that is too wide: before it.
	topic bool
}

// add appends the column with a cell for each row, unless all are empty.
func (g *grid) add(c column, rows int, cell func(row int) string) {
	for i := range rows {
		c.Cells = append(c.Cells, cell(i))
	}
	if slices.ContainsFunc(c.Cells, func(s string) bool { return s != "" }) {
		g.Columns = append(g.Columns, c)
	}
}

// Len returns the number of rows.
func (g grid) Len() int {
	if len(g.Columns) == 0 {
		return 0
	}
	return len(g.Columns[0].Cells)
}

// Titled reports whether the grid needs a header.
func (g grid) Titled() bool {
	return slices.ContainsFunc(g.Columns, func(c column) bool { return c.Title != "" })
}

// Group returns the subheading that stands before a row, if there is one.
func (g grid) Group(row int) string {
	if g.Groups == nil {
		return ""
	}
	return g.Groups[row]
}

func (g *grid) addTiming(rows int, timing func(row int) measure.Timing) {
	g.add(column{Title: "ns/op"}, rows, func(i int) string {
		median, _, _ := estimates(timing(i))
		return median.rounded()
	})
	g.add(column{Title: "95% interval"}, rows, func(i int) string {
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

func (c race) grid() grid {
	varying, fixed := partition(parameters, c)
	g := grid{Heading: heading(fixed, c)}
	add := func(title string, cell func(Row) string) {
		g.add(column{Title: title}, len(c), func(i int) string { return cell(c[i]) })
	}
	g.add(column{Title: "rank", Left: true, key: true}, len(c), c.rank)
	for _, p := range varying {
		g.add(column{Title: words(p.key), Left: p.name != nil, key: true}, len(c), func(i int) string { return p.show(c[i]) })
	}
	g.addTiming(len(c), func(i int) measure.Timing { return c[i].Time })
	g.add(column{Title: "rel. time"}, len(c), func(i int) string { return c.relative(i).times() })
	if slices.ContainsFunc(c, func(r Row) bool { return r.Lookups > 0 || r.Misses > 0 }) {
		add("misses", func(r Row) string { return figure(r.Misses).count() })
	}
	add("conflict misses", func(r Row) string {
		return suffixed(r.conflicts().count(), bracketed(r.conflictShare().percent()))
	})
	g.add(column{Title: "bytes /entry", topic: true}, len(c), func(i int) string { return unlessZero(c[i].BytesPerEntry).fixed(1) })
	add("load", func(r Row) string { return r.shape().load.fixed(2) })
	add("avg chain", func(r Row) string { return r.shape().avgChain.fixed(2) })
	add("max chain", func(r Row) string { return r.shape().maxChain.count() })
	return g
}

func bracketed(s string) string {
	if s == "" {
		return ""
	}
	return " (" + s + ")"
}

// grids returns the finding's rows. Neighbouring cases that have the same kinds
// of figure share a grid.
func (f Finding) grids() []grid {
	kinds := func(c []Evidence) string {
		return strconv.FormatBool(slices.ContainsFunc(c, Evidence.timed)) + strings.Join(countKeys(c), " ")
	}
	var grids []grid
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

func evidenceGrid(cases [][]Evidence) grid {
	var g grid
	var rows, firsts []Evidence
	for _, c := range cases {
		g.Groups = append(append(g.Groups, c[0].Case), make([]string, len(c)-1)...)
		rows, firsts = append(rows, c...), append(firsts, slices.Repeat(c[:1], len(c))...)
	}
	if len(cases) == 1 {
		g = grid{Heading: rows[0].Case}
	}
	n := len(rows)
	g.add(column{Left: true, key: true}, n, func(i int) string { return rows[i].Name })
	g.addTiming(n, func(i int) measure.Timing { return rows[i].Time })
	g.add(column{Title: "rel. time"}, n, func(i int) string { return figure(rows[i].over(firsts[i]).Median).times() })
	g.add(column{Title: "published rel. time"}, n, func(i int) string { return rows[i].Published.over(firsts[i].Published).times() })
	g.add(column{Title: "published"}, n, func(i int) string { return rows[i].Published.show() })
	for k, key := range countKeys(rows) {
		counts := make([]figure, n)
		for i, e := range rows {
			counts[i] = e.count(key)
		}
		decimals := sharedDecimals(counts)
		g.add(column{Title: words(key), topic: k == 0}, n, func(i int) string { return counts[i].fixed(decimals) })
	}
	return g
}

func (l List) grid() grid {
	g := grid{Heading: l.Title}
	g.add(column{Left: true, key: true}, len(l.Items), func(i int) string { return l.Items[i].Name })
	g.add(column{Left: true}, len(l.Items), func(i int) string { return l.Items[i].About })
	return g
}
