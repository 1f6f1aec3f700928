package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/report/chart"
	"github.com/bufmap/bufmap/internal/lab/report/grid"
)

// A Pool is what a trace missed in a pool with no banks.
type Pool struct {
	Policy string
	Frames int
	Misses int64
}

// Hot is the relations that were used or missed most, in one pool.
type Hot struct {
	Pool
	Relations []Relation
}

// A Relation is the part of a trace that went to one table, index or file.
type Relation struct {
	Name               string
	References, Misses int64
}

// Counted returns the references after the warm-up.
func (t Trace) Counted() int64 { return t.References - t.Warmup }

// Size writes a pool's size for a sentence: "1,024 frames (8 MB)".
func (t Trace) Size(frames int) string {
	return plural(int64(frames), "frame") + bracketed(suffixed(t.megabytes(frames).short(), " MB"))
}

// megabytes are PostgreSQL's, of 1,024 kB.
func (t Trace) megabytes(frames int) figure {
	return unlessZero(frames) * unlessZero(float64(t.PageSize)) / (1 << 20)
}

// poolSize leaves out a pool of relations, whose frames hold no pages.
func (t Trace) poolSize(row Row) field {
	if row.Key != "page" {
		row.Frames = 0
	}
	return numberField("megabytes", t.megabytes(row.Frames))
}

func (t Trace) missRatio(p Pool) figure { return share(p.Misses, t.Counted()) }

// trace returns the report's trace, or one of which no figure is known.
func (r *Report) trace() Trace { return *cmp.Or(r.Trace, &Trace{}) }

func (t Trace) poolRecord(p Pool) record {
	return record{
		numberField("frames", figure(p.Frames)),
		numberField("misses", figure(p.Misses)),
		numberField("miss_ratio", t.missRatio(p)),
	}
}

func (t Trace) poolRecords(pools []Pool) (records []record) {
	for _, p := range pools {
		records = append(records, slices.Concat(
			record{textField("policy", p.Policy)}, t.poolRecord(p), record{numberField("megabytes", t.megabytes(p.Frames))}))
	}
	return records
}

func (h Hot) records() (records []record) {
	for _, rel := range h.Relations {
		records = append(records, record{
			textField("relation", rel.Name),
			numberField("references", figure(rel.References)),
			numberField("misses", figure(rel.Misses)),
			textField("policy", h.Policy),
			numberField("frames", figure(h.Frames)),
		})
	}
	return records
}

// poolGrids returns inspect's tables.
func (r *Report) poolGrids() (grids []grid.Grid) {
	if len(r.Policies) > 0 {
		grids = append(grids, r.trace().policyGrid(r.Policies))
	}
	if len(r.Hot.Relations) > 1 {
		grids = append(grids, r.trace().hotGrid(r.Hot))
	}
	return grids
}

// policyGrid has a row for each size and a column for each policy.
func (t Trace) policyGrid(pools []Pool) grid.Grid {
	const roomForRatios = 3 // policies
	policies := runs(pools, func(p Pool) string { return p.Policy })
	sizes := policies[0]
	g := grid.Grid{Heading: "Misses of a pool that starts empty"}
	g.Add(grid.Column{Title: "frames", Key: true}, len(sizes), func(i int) string { return figure(sizes[i].Frames).count() })
	g.Add(grid.Column{Title: "MB", Key: true}, len(sizes), func(i int) string { return t.megabytes(sizes[i].Frames).short() })
	for _, of := range policies {
		g.Add(grid.Column{Title: of[0].Policy}, len(of), func(i int) string { return figure(of[i].Misses).count() })
		if len(policies) <= roomForRatios && !t.HidesHits {
			g.Add(grid.Column{Title: "miss ratio"}, len(of), func(i int) string { return t.missRatio(of[i]).percent() })
		}
	}
	return g
}

func (t Trace) hotGrid(h Hot) grid.Grid {
	g := grid.Grid{Heading: fmt.Sprintf("The hottest relations, with their misses under %s in %s", h.Policy, t.Size(h.Frames))}
	add := func(c grid.Column, cell func(Relation) string) {
		g.Add(c, len(h.Relations), func(i int) string { return cell(h.Relations[i]) })
	}
	add(grid.Column{Title: "relation", Left: true, Key: true}, func(r Relation) string { return r.Name })
	add(grid.Column{Title: "references"}, func(r Relation) string { return figure(r.References).count() })
	add(grid.Column{Title: "share"}, func(r Relation) string { return share(r.References, t.Counted()).percent() })
	add(grid.Column{Title: "misses"}, func(r Relation) string { return figure(r.Misses).count() })
	add(grid.Column{Title: "share"}, func(r Relation) string { return share(r.Misses, h.Misses).percent() })
	return g
}

// missChart draws the exact LRU curve, a line for each policy that inspect tried,
// and as points what the raced tables missed. Those with no banks all miss alike,
// so they share a marker.
func (r *Report) missChart() []chart.Drawing {
	t := r.trace()
	plot := Chart{X: Axis{Label: "pool size (frames)", Log: true}, Y: Axis{Label: "miss ratio (% of references)"}}
	caption := chart.Caption{Title: "Miss ratio against pool size", Subtitle: fmt.Sprintf("%s; 1,024 frames are %s MB", t.Name, t.megabytes(1024).short())}
	// In a race the frames may hold relations, and the other charts count frames too.
	sizing := len(r.Policies) > 0
	if sizing {
		plot.X.Label = "pool size (MB)"
	}
	if sizing && t.HidesHits {
		plot.Y.Label, caption.Title = "misses", "Misses against pool size"
	}
	add := func(name string, frames int, ratio figure) {
		p := Point{X: float64(frames), Y: float64(100 * ratio)}
		if sizing {
			p.X = float64(t.megabytes(frames))
		}
		if sizing && t.HidesHits {
			p.Y = float64(ratio) * float64(t.Counted())
		}
		i := slices.IndexFunc(plot.Series, func(s chart.Series) bool { return s.Name == name })
		if i < 0 && len(plot.Series) < chart.DistinctMarkers || i >= 0 && !slices.Contains(plot.Series[i].Points, p) {
			plot.Add(name, p)
		}
	}
	for _, p := range r.Curve {
		add("exact LRU", p.Frames, t.missRatio(p))
	}
	for _, p := range slices.SortedStableFunc(slices.Values(r.Policies), func(a, b Pool) int { return cmp.Compare(a.Frames, b.Frames) }) {
		add(p.Policy, p.Frames, t.missRatio(p))
	}
	banked := naming(without(parametersOf(r.Rows), "scan", "frames", "policy", "entries"), r.Rows)
	for _, row := range r.Rows {
		if row.Conflicts != nil {
			add(label(banked, row), row.Frames, share(row.Misses, row.Lookups))
		} else if row.Policy != "" {
			add(row.Policy+", no banks", row.Frames, share(row.Misses, row.Lookups))
		}
	}
	plot.Scatter = len(r.Curve)+len(r.Rows) > 0
	c := plot.Curves()
	c.Caption, c.Wide = caption, sizing
	if len(r.Curve) > 1 {
		c.Series[0].Manner = chart.Smooth
	}
	return c.Drawable()
}
