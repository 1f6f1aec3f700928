package contest

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/sizing"
	"github.com/bufmap/bufmap/internal/lab/trace"
)

// shortTrace is the references below which a branch predictor learns much of a trace. On
// random keys and an AMD EPYC, robinhood takes under half of its true time at 2,000
// references, and four fifths at 8,000.
const shortTrace = 10_000

// OnTrace runs a checked plan on a trace: a race for each pool size and number of goroutines.
func OnTrace(ctx context.Context, p Plan, s trace.Source, o trace.Options, r *report.Report) error {
	t, err := trace.Load(ctx, s, o)
	if err != nil {
		return err
	}
	sizing.Describe(r, t.Summary)
	c := newRunner(ctx, p, r)
	if p.Key == matrix.RelationKey {
		relations, keys := replay.Relations(t)
		return onTrace(c, replay.Prepare(relations), keys)
	}
	if p.Curve {
		r.Curve = sizing.Curve(t.Profile())
	}
	return onTrace(c, replay.Prepare(t), t.Tags)
}

func onTrace[K matrix.Key](c *runner, t *replay.Trace, keys []K) error {
	list, err := variants[K](c.Plan)
	if err != nil {
		return err
	}
	policy, err := c.policy()
	if err != nil {
		return err
	}
	sizes, err := c.Frames.Frames(t.PageSize)
	if err != nil {
		return err
	}
	sizes = values(sizes, defaultFrames(len(keys), c.Fills)...)
	crowds := values(c.Goroutines, 0)
	c.races = len(sizes) * len(crowds)

	scripts := int64(1)
	for _, v := range list {
		if v.mayRefuse() {
			scripts++
		}
	}
	if c.shared() {
		scripts *= 2 // Each is split too.
	}
	ops := scripts * int64(3*min(len(t.Refs), replay.Window)+min(len(keys), slices.Max(sizes)))
	if err := t.Check(slices.Max(sizes)); err != nil {
		return err
	}
	if err := checkMemory(list, slices.Max(sizes), ops, t.Bytes(), "frames"); err != nil {
		return err
	}

	c.note("An operation is one of the lookups, inserts and deletes that the policy causes. They are recorded first, so only the table is timed.")
	if len(t.Refs) > replay.Window {
		c.note("Misses count the whole trace. Times are for its last %s references.", report.Whole(replay.Window))
	}
	if t.References < shortTrace {
		c.warn(fmt.Sprintf("This trace is short: it has under %s references. It is timed over and over, so the processor learns its branches, "+
			"and some tables look up to twice as fast as they are.", report.Whole(shortTrace)))
	}
	if len(c.Frames) == 0 && len(values(c.Fills)) > 1 {
		c.note("A table's buckets double, so most pool sizes hide the difference between two fills. These sizes were chosen to show it.")
		for i := range list {
			list[i].params.FillOnly = true // Or a high fill would double early, and be a low one's table again.
		}
	}
	if c.shared() {
		c.note("Each key's operations stay with one goroutine, so no two goroutines meet at one key. Misses are those of the trace " +
			"in its own order. The goroutines drift apart, so a table of fixed size may refuse some inserts.")
	}
	for _, frames := range sizes {
		entrants, err := record(c, list, t, keys, frames, policy)
		if err != nil {
			return err
		}
		for _, goroutines := range crowds {
			if err := race(c, split(entrants, goroutines), c.Latency); err != nil {
				return err
			}
		}
	}
	return nil
}

// defaultFrames returns the sizes of pools that must evict. Usually that is one size, the
// power of two from a quarter to a half of the keys. But there all fills from 0.5 up give
// the same table. So in a sweep of fills, each two neighbours get a smaller size, at which
// the lower has just doubled its buckets and the higher has not.
func defaultFrames(keys int, fills []float64) (sizes []int) {
	buckets := max(defaultBankSize, 1<<bits.Len(uint(keys))/4)
	fills = slices.Sorted(slices.Values(values(fills)))
	for i := 1; i < len(fills); i++ {
		if fills[i] < 2*fills[i-1] { // Otherwise the two differ at every size.
			sizes = append(sizes, int(math.Ceil(fills[i-1]*float64(buckets+1))))
		}
	}
	return values(sizes, buckets)
}

// split returns the entrants with their scripts shared among so many goroutines.
func split[K comparable](entrants []entrant[K], goroutines int) []entrant[K] {
	entrants = slices.Clone(entrants)
	scripts := make(map[*matrix.Script[K]]*matrix.Script[K])
	for i, e := range entrants {
		if scripts[e.script] == nil {
			scripts[e.script] = e.script.Split(goroutines)
		}
		entrants[i].script, entrants[i].row.Goroutines = scripts[e.script], goroutines
	}
	return entrants
}

// record replays the trace once for all tables that take any key, and once more
// for each that may refuse one, since those evict other pages.
func record[K comparable](c *runner, list []variant[K], t *replay.Trace, keys []K, frames int, policy replay.Policy) (entrants []entrant[K], err error) {
	unrestricted, err := replay.Record(c.ctx, t, keys, frames, policy, nil)
	if err != nil {
		return nil, err
	}
	for _, v := range list {
		recording := unrestricted
		v.params.Capacity = v.capacity(frames)
		if v.mayRefuse() {
			if recording, err = recordWithin(c.ctx, v, t, keys, frames, policy); err != nil {
				return nil, fmt.Errorf("%v: %w", v, err)
			}
			v.row.Conflicts = new(recording.Misses - unrestricted.Misses)
		}
		v.row.Policy, v.row.Frames = policy.Name, frames
		v.row.Lookups, v.row.Misses = t.References, recording.Misses
		entrants = append(entrants, entrant[K]{v, recording.Script})
	}
	return entrants, nil
}

// recordWithin replays the trace through a pool whose pages must fit the variant's table.
func recordWithin[K comparable](ctx context.Context, v variant[K], t *replay.Trace, keys []K, frames int, policy replay.Policy) (r replay.Recording[K], err error) {
	defer matrix.Recover(&err)
	table, err := v.strategy.New(v.params)
	if err != nil {
		return r, err
	}
	if v.strategy.Has(matrix.Outside) {
		table = matrix.Audit(table)
	}
	return replay.Record(ctx, t, keys, frames, policy, table)
}
