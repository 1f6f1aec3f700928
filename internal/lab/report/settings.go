package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report/chart"
)

// sweptKeys returns the keys of the numbers that make a table of a strategy.
func sweptKeys(rows []Row) []string {
	keys := []string{"fill", "bank_size", "partitions", headroom.key}
	for _, p := range ownParameters(rows) {
		keys = append(keys, p.key)
	}
	return keys
}

// ownParameters returns the settings of the rows' outside strategies. One that has
// the name of a parameter of ours gets a prefix.
func ownParameters(rows []Row) (list []parameter) {
	names := map[string]float64{}
	for _, row := range rows {
		maps.Copy(names, row.Params)
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		p := parameter{key: name, own: true, number: func(r Row) figure {
			if value, ok := r.Params[name]; ok {
				return figure(value)
			}
			return unknown
		}}
		if slices.ContainsFunc(parametersWith(nil), func(ours parameter) bool { return ours.key == name }) {
			p.key = "param_" + name
		}
		list = append(list, p)
	}
	return list
}

// params returns an outside strategy's settings, under their own names.
func (r Row) params() (fields record) {
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		fields = append(fields, numberField(name, figure(r.Params[name])))
	}
	return fields
}

// settingCharts shows what each step of a setting buys and costs: its time, and its
// conflict misses, refused inserts and memory if they change, each with the best balance marked.
func settingCharts(key string) func([]Row) []chart.Drawing {
	return func(rows []Row) []chart.Drawing {
		t, ok := newTrend(rows, key)
		if !ok {
			return nil
		}
		x, balances := t.settingAxis(), t.balances()
		times := t.timeChart(x)
		times.Marks = balances
		var loads []chart.Drawing
		switch key {
		case "bank_size":
			times.Marks = append(t.crossovers(), balances...)
		case "fill":
			// A table that has just doubled is far emptier than its fill factor suggests.
			times.Subtitle = t.loadsReached() + times.Subtitle
			loads = t.chart("Load really reached", x, Axis{Label: "load (entries per bucket)"},
				func(x float64, r Row) Point { return Point{X: x, Y: float64(r.shape().load)} }).Drawable()
		}

		t, _ = newTrend(rows, key, "scan") // The scan changes only the time.
		against := func(what, label string, y func(Row) figure) []chart.Drawing {
			if !t.changes(y) {
				return nil
			}
			c := t.chart(what+" against "+t.x.title(), x, Axis{Label: label}, func(x float64, r Row) Point { return Point{X: x, Y: float64(y(r))} })
			c.Marks = balances
			return c.Drawable()
		}
		return slices.Concat(times.Drawable(),
			against("Conflict misses", "conflict misses (% of lookups)", func(r Row) figure { return 100 * r.conflictShare() }),
			against("Refused inserts", "refused inserts (%)", func(r Row) figure { return 100 * r.refusedShare() }),
			against("Memory", memoryLabel, func(r Row) figure { return unlessZero(r.BytesPerEntry) }),
			loads)
	}
}

func (t trend) settingAxis() Axis {
	switch t.x.key {
	case "fill":
		return Axis{Label: "fill factor asked for"}
	case "bank_size":
		return Axis{Label: "bank size (slots)", Log: true}
	case headroom.key:
		return Axis{Label: "headroom (capacity over entries)", Log: true}
	}
	return Axis{Label: t.x.title(), Log: t.values()[0] >= 1} // Counts are mostly doubled, and shares stepped.
}

// changes reports whether a figure differs along some line.
func (t trend) changes(y func(Row) figure) bool {
	return slices.ContainsFunc(t.lines, func(c contender) bool {
		return slices.ContainsFunc(c.rows, func(r Row) bool { return y(r).known() && y(r) != y(c.rows[0]) })
	})
}

func (t trend) balances() (marks []Mark) {
	for _, line := range t.lines {
		if i := slices.IndexFunc(line.rows, func(r Row) bool { return r.Balanced }); i >= 0 {
			marks = append(marks, Mark{X: t.at(line.rows[i]), Label: "best balance of " + line.name})
		}
	}
	return marks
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
