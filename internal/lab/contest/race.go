package contest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/memlimit"
)

// An entrant is a table with the script that it will play.
type entrant[K comparable] struct {
	variant[K]
	script *matrix.Script[K]
}

// A runner runs a plan's races one after another, into a report.
type runner struct {
	Plan
	ctx         context.Context
	report      *report.Report
	races, done int
}

func newRunner(ctx context.Context, p Plan, r *report.Report) *runner {
	c := &runner{Plan: p, ctx: ctx, report: r}
	for _, o := range p.Outside.Strategies {
		if len(p.Strategies) == 0 && !slices.Contains(o.Keys(), p.Key) {
			c.note("%s is left out, since it has no constructor for --key %s; it takes %s.", o.Name, p.Key, report.Listed(o.Keys()))
		}
	}
	return c
}

func (c *runner) note(format string, args ...any) {
	c.report.Notes = values(append(c.report.Notes, fmt.Sprintf(format, args...)))
}

func (c *runner) warn(text string) { c.report.Warnings = values(append(c.report.Warnings, text)) }

// race times the entrants in the same rounds, and adds their rows to the report,
// fastest first. If interrupted it adds what it has.
func race[K comparable](c *runner, entrants []entrant[K], latency bool) error {
	var (
		rows        []result
		players     []*matrix.Player[K]
		contestants []measure.Contestant
	)
	for _, e := range entrants {
		player, err := matrix.NewPlayer(c.ctx, matrix.Cell[K]{
			Strategy: e.strategy, Params: e.params, Script: e.script, Patient: len(c.Strategies) > 0,
		})
		if errors.Is(err, matrix.ErrTooSlow) {
			c.note("%s with the %s hash is left out at %s entries, where it would take minutes. Name it with --strategy to wait for it.",
				e.row.Strategy, e.row.Hash, report.Whole(e.script.Entries))
			continue
		} else if err != nil {
			return fmt.Errorf("%v: %w", e.variant, err)
		}
		if e.params.FillOnly && e.row.Strategy == "robinhood" {
			c.note("robinhood runs with FillOnly, so that it reaches each fill. Without that it doubles early when its chains get long, as relnode always does.")
		}
		rows, players = append(rows, untimed(c, e, player.Census)), append(players, player)
		contestants = append(contestants, player.Contestant(e.String()))
	}

	options := c.Timing
	options.Goroutines = entrants[0].row.Goroutines
	if show := options.Progress; show != nil {
		options.Progress = func(done float64) { show((float64(c.done) + done) / float64(c.races)) }
	}
	timings, err := measure.Interleave(c.ctx, options, contestants...)
	c.done++
	if len(timings) == 0 {
		return err
	}
	for i, rank := range measure.Ranks(timings) {
		rows[i].Time, rows[i].Rank = timings[i], rank
	}
	if latency && err == nil {
		err = timeSingly(c, players, rows)
	}
	slices.SortStableFunc(rows, func(a, b result) int { return cmp.Compare(a.Time.Median, b.Time.Median) })
	c.publish(rows)
	return err
}

// untimed returns an entrant's row, with what its first pass counted.
func untimed[K comparable](c *runner, e entrant[K], census matrix.Census) result {
	row := result{Row: e.row, traits: e.strategy.Traits, defaults: c.outside(e.row.Strategy).Defaults}
	row.Race, row.BytesPerEntry, row.Stats = c.done, census.BytesPerEntry, census.Stats
	row.Inserts, row.Refused = census.Inserts, census.Full
	row.grown = e.script.Ending == matrix.Renew && !e.strategy.Has(matrix.Fixed)
	if row.Workload != "" { // A trace's misses come from its replay.
		row.Lookups, row.Misses = census.Lookups, census.Misses
		if e.mayRefuse() {
			row.Conflicts = new(census.Refused)
		}
	}
	return row
}

// publish adds a race's rows and its conclusion to the report.
func (c *runner) publish(rows []result) {
	if len(c.BankSizes) > 1 && !slices.ContainsFunc(rows, func(r result) bool { return r.BankSize == 0 }) {
		c.note("To see the bank size from which a hash table is faster, add one: --strategy banked,chained.")
	}
	if rows[0].Time.Busy {
		c.warn(measure.BusyWarning)
	}
	if rows[0].Goroutines > 1 {
		c.note("Times are wall time over the operations of all goroutines. " +
			"A strategy that is not safe for concurrent use runs under mapping.Locked.")
	}
	race := families(rows)
	for _, row := range rows {
		f := race[slices.IndexFunc(race, func(f family) bool { return f.pick.Strategy == row.Strategy })]
		if !f.dominant && !differInEntries(f.rows) && !row.Time.Busy {
			c.note("The best balance has the least product of time, memory and misses. " +
				"From there, any step costs more than it buys, in proportion.")
		}
		if row.Partitions != nil && *row.Partitions == 0 {
			c.note("With partitions 0, %s has a lock for each bank.", row.Strategy)
		} else if row.Partitions == nil && row.Goroutines > 1 && row.traits&matrix.TakesPartitions != 0 {
			c.note("%s has a lock for each bank, unless --partitions gives it a number.", row.Strategy)
		}
		// Any outside table may refuse keys, but most never do.
		if row.traits&matrix.Outside != 0 && !slices.ContainsFunc(f.rows, func(r result) bool { return *r.Conflicts != 0 }) {
			row.Conflicts = nil
		}
		c.report.Rows = append(c.report.Rows, row.Row)
	}
	c.report.Conclusions = append(c.report.Conclusions, conclude(race, c.report.Trace))
}

// checkMemory refuses a race that cannot fit beside so many other bytes.
func checkMemory[K comparable](list []variant[K], entries int, ops int64, beside uint64, flag string) error {
	what := fmt.Sprintf("a race at %s entries", report.Whole(entries))
	if err := memlimit.Check(what, raceBytes(list, entries, ops)+beside); err != nil {
		return fmt.Errorf("%w; lower --%s, or race fewer tables at a time", err, flag)
	}
	return nil
}

// raceBytes bounds a race's memory. All of its tables are alive at once, beside
// scripts of the given number of operations.
func raceBytes[K comparable](list []variant[K], entries int, ops int64) uint64 {
	entry := float64(unsafe.Sizeof(*new(K)) + 4)
	need := 2 * float64(ops) * float64(unsafe.Sizeof(matrix.Op[K]{})) // with the garbage of making them
	for _, v := range list {
		// A table that has just doubled, and what it doubled from.
		each := 3 * entry
		if v.row.Fill > 0 {
			each += 2 * (entry + 4) / v.row.Fill // A bucket has a hash too, and their number is rounded up.
		}
		need += each * float64(max(v.capacity(entries), v.row.BankSize))
	}
	if slices.ContainsFunc(list, func(v variant[K]) bool { return v.strategy.Has(matrix.Outside) }) {
		need += 4 * entry * float64(entries) // the model of one audit
	}
	return uint64(need)
}
