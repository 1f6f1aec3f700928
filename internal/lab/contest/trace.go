package contest

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/sizing"
	"github.com/bufmap/bufmap/internal/lab/trace"
)

// OnTrace runs a checked plan on a trace: a race for each pool size.
func OnTrace(ctx context.Context, p Plan, s trace.Source, o trace.Options, r *report.Report) error {
	t, err := trace.Load(ctx, s, o)
	if err != nil {
		return err
	}
	sizing.Describe(r, t.Summary)
	c := newCourse(ctx, p, r)
	if p.Key == matrix.RelationKey {
		relations, keys := replay.Relations(t)
		return onTrace(c, replay.Prepare(relations), keys)
	}
	if p.Curve {
		r.Curve = sizing.Curve(t.Profile())
	}
	return onTrace(c, replay.Prepare(t), t.Tags)
}

func onTrace[K matrix.Key](c *course, t *replay.Trace, keys []K) error {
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
	// By default the pool holds a quarter to a half of the keys, so it must evict.
	sizes = values(sizes, max(defaultBankSize, 1<<bits.Len(uint(len(keys)))/4))
	c.races = len(sizes)

	scripts := int64(1)
	for _, v := range list {
		if v.mayRefuse() {
			scripts++
		}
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
	for _, frames := range sizes {
		entrants, err := record(c, list, t, keys, frames, policy)
		if err == nil {
			err = race(c, entrants)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// record replays the trace once for all tables that take any key, and once more
// for each that may refuse one, since those evict other pages.
func record[K comparable](c *course, list []variant[K], t *replay.Trace, keys []K, frames int, policy replay.Policy) (entrants []entrant[K], err error) {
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
