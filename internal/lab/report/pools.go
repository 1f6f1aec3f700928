package report

import (
	"cmp"
	"fmt"
	"slices"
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
func (r *Report) poolGrids() (grids []grid) {
	if len(r.Policies) > 0 {
		grids = append(grids, r.trace().policyGrid(r.Policies))
	}
	if len(r.Hot.Relations) > 1 {
		grids = append(grids, r.trace().hotGrid(r.Hot))
	}
	return grids
}

// policyGrid has a row for each size and a column for each policy.
func (t Trace) policyGrid(pools []Pool) grid {
	const roomForRatios = 3 // policies
	policies := runs(pools, func(p Pool) string { return p.Policy })
	sizes := policies[0]
	g := grid{Heading: "Misses of a pool that starts empty"}
	g.add(column{Title: "frames", key: true}, len(sizes), func(i int) string { return figure(sizes[i].Frames).count() })
	g.add(column{Title: "MB", key: true}, len(sizes), func(i int) string { return t.megabytes(sizes[i].Frames).short() })
	for _, of := range policies {
		g.add(column{Title: of[0].Policy}, len(of), func(i int) string { return figure(of[i].Misses).count() })
		if len(policies) <= roomForRatios {
			g.add(column{Title: "miss ratio"}, len(of), func(i int) string { return t.missRatio(of[i]).percent() })
		}
	}
	return g
}

func (t Trace) hotGrid(h Hot) grid {
	g := grid{Heading: fmt.Sprintf("The hottest relations, with their misses under %s in %s", h.Policy, t.Size(h.Frames))}
	add := func(c column, cell func(Relation) string) {
		g.add(c, len(h.Relations), func(i int) string { return cell(h.Relations[i]) })
	}
	add(column{Title: "relation", Left: true, key: true}, func(r Relation) string { return r.Name })
	add(column{Title: "references"}, func(r Relation) string { return figure(r.References).count() })
	add(column{Title: "share"}, func(r Relation) string { return share(r.References, t.Counted()).percent() })
	add(column{Title: "misses"}, func(r Relation) string { return figure(r.Misses).count() })
	add(column{Title: "share"}, func(r Relation) string { return share(r.Misses, h.Misses).percent() })
	return g
}

// missChart draws the exact LRU curve, a line for each policy that inspect tried,
// and as points what the raced tables missed. Those with no banks all miss alike,
// so they share a marker.
func (r *Report) missChart() []drawing {
	t := r.trace()
	chart := Chart{X: Axis{"pool size (frames)", true}, Y: Axis{Label: "miss ratio (% of references)"}}
	add := func(name string, frames int, ratio figure) {
		p := Point{X: float64(frames), Y: float64(100 * ratio)}
		i := slices.IndexFunc(chart.Series, func(s Series) bool { return s.Name == name })
		if i < 0 && len(chart.Series) < distinctMarkers || i >= 0 && !slices.Contains(chart.Series[i].Points, p) {
			chart.Add(name, p)
		}
	}
	for _, p := range r.Curve {
		add("exact LRU", p.Frames, t.missRatio(p))
	}
	for _, p := range slices.SortedStableFunc(slices.Values(r.Policies), func(a, b Pool) int { return cmp.Compare(a.Frames, b.Frames) }) {
		add(p.Policy, p.Frames, t.missRatio(p))
	}
	banked := naming(without(parameters, "scan", "frames", "policy", "entries"), r.Rows)
	for _, row := range r.Rows {
		if row.Conflicts != nil {
			add(label(banked, row), row.Frames, share(row.Misses, row.Lookups))
		} else if row.Policy != "" {
			add(row.Policy+", no banks", row.Frames, share(row.Misses, row.Lookups))
		}
	}
	chart.Scatter = len(r.Curve)+len(r.Rows) > 0
	c := chart.curves()
	c.caption = caption{"Miss ratio against pool size", fmt.Sprintf("%s; 1,024 frames are %s MB", t.Name, t.megabytes(1024).short())}
	if len(r.Curve) > 1 {
		c.series[0].manner = smooth
	}
	return c.drawable()
}
