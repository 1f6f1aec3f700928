package contest

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
)

// OnWorkloads runs a checked plan on generated loads: a race for each load,
// size and number of goroutines.
func OnWorkloads(ctx context.Context, p Plan, r *report.Report) error {
	c := newRunner(ctx, p, r)
	switch p.Key {
	case matrix.RelationKey:
		return onWorkloads[mapping.RelFileBackend](c)
	case matrix.IntegerKey:
		return onWorkloads[uint64](c)
	}
	return onWorkloads[mapping.Tag](c)
}

func onWorkloads[K matrix.Key](c *runner) error {
	list, err := variants[K](c.Plan)
	if err != nil {
		return err
	}
	loads, err := c.loads()
	if err != nil {
		return err
	}
	sizes, crowds := values(c.Entries, defaultEntries), values(c.Goroutines, 1)
	c.races = len(loads) * len(sizes) * len(crowds)

	largest, scripts := slices.Max(sizes), 1
	if c.PinLoad {
		largest, scripts = bucketsFor(largest), 1+max(1, len(c.Fills))
	}
	ops := int64(scripts) * (int64(largest) + int64(matrix.Shape{Entries: largest}.Ops()))
	if err := checkMemory(list, largest, ops, 0, "entries"); err != nil {
		return err
	}

	defer c.explainLoads()
	for _, l := range loads {
		for _, entries := range sizes {
			for _, goroutines := range crowds {
				shape := matrix.Shape{Entries: entries, Goroutines: goroutines, Seed: c.Timing.Seed}
				if err := race(c, entrantsFor(c, list, l, shape), c.Latency || l.StartsEmpty()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func bucketsFor(entries int) int { return 1 << bits.Len(uint(max(entries, 16)-1)) }

func entrantsFor[K matrix.Key](c *runner, list []variant[K], l load, asked matrix.Shape) (entrants []entrant[K]) {
	scripts := make(map[int]*matrix.Script[K])
	for _, v := range list {
		shape := asked
		if c.PinLoad && v.row.Fill > 0 {
			shape.Entries = int(float64(bucketsFor(asked.Entries)) * v.row.Fill)
			v.params.FillOnly = true
		}
		if v.row.Headroom > 0 {
			v.params.Capacity = v.capacity(shape.Entries)
		}
		if scripts[shape.Entries] == nil {
			scripts[shape.Entries] = matrix.Generate[K](l.Workload, shape)
		}
		v.row.Workload, v.row.Mix, v.row.Skew = l.Name, l.mix, l.skew
		v.row.Entries, v.row.Goroutines = shape.Entries, shape.Goroutines
		entrants = append(entrants, entrant[K]{v, scripts[shape.Entries]})
	}
	return entrants
}

// explainLoads adds the notes without which a sweep's rows could mislead.
func (c *runner) explainLoads() {
	for _, row := range c.report.Rows {
		if row.Refused > 0 {
			text := "A table of fixed size refuses a key whose places are full. Lookups of those keys are its conflict misses."
			if row.Headroom == 0 {
				text += " It has room for exactly its entries; --headroom 1,2 tries twice that too."
			}
			c.note("%s", text)
		}
		if len(c.Fills) > 0 && row.Fill > 0 && !c.PinLoad &&
			math.Abs(float64(row.Stats.Members)/float64(row.Stats.Size)-row.Fill) > 0.05 {
			c.note("A table doubles, so its load is often far below its fill factor, and two fills may give the same table. " +
				"Add --pin-load to put in as many entries as each fill allows.")
		}
	}
}
