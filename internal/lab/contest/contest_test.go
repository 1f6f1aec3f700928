package contest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/mapping"
)

func row(strategy string, ns float64) report.Row {
	return report.Row{Strategy: strategy, Key: "page", Frames: 1024, Time: measure.NewTiming(ns, ns, ns, ns, ns, ns)}
}

func bankRow(size int, ns float64, conflicts int64) report.Row {
	r := row("banked", ns)
	r.BankSize, r.Conflicts = size, &conflicts
	return r
}

func fillRow(fill, ns float64) report.Row {
	r := row("robinhood", ns)
	r.Fill = fill
	return r
}

func TestConclusions(t *testing.T) {
	for want, rows := range map[string][]report.Row{
		"robinhood suits best, at 10.0 ns an operation. Select it with -tags bufmap_robinhood.": {
			row("robinhood", 10), row("optimistic", 20)},
		"optimistic is the best of those tried, at 10.1 ns an operation, in a tie with robinhood. It is the default.": {
			row("robinhood", 10), row("optimistic", 10.1)},
		"chained is the best of those tried, at 20.0 ns an operation. The default, optimistic, was not raced. " +
			"banked is faster, but misses 1,200 more times, and a miss is a read from disk.": {
			bankRow(16, 10, 1200), row("chained", 20)},
		"banked suits best, at 10.0 ns an operation. Select it with -tags bufmap_banked.": {
			bankRow(16, 10, -3), row("optimistic", 20)},
		"chained is the best of those tried, and the only one, at 20.0 ns an operation. The default, optimistic, was not raced.": {
			row("chained", 20)},
		"optimistic is the best of those tried, at 5.0 ns an operation. It is the default. The best fill for robinhood is 0.5, at 8.0 ns. " +
			"The best bank size for banked is 64, at 20.0 ns with 5 conflict misses; the fastest is 8, at 10.0 ns with 9.": {
			row("optimistic", 5), fillRow(0.5, 8), fillRow(0.9, 9), bankRow(8, 10, 9), bankRow(64, 20, 5)},
		"banked (banks of 64) is the best of those tried, at 10.1 ns an operation. The default, optimistic, was not raced. In its Config, set BankSize to 64. " +
			"banked (banks of 8) is as fast, but misses 4 more times, and a miss is a read from disk.": {
			bankRow(8, 10, 9), bankRow(64, 10.1, 5)},
		"chained is the best of those tried, at 20.0 ns an operation. The default, optimistic, was not raced. builtin is faster, but is here only for comparison.": {
			row("builtin", 10), row("chained", 20)},
	} {
		assert.Equal(t, "For this trace with 1,024 frames (8 MB): "+want, conclude(rows, &report.Trace{PageSize: 8192}))
	}
}

func TestTheAdviceNamesTheFieldsThatAreNotDefaults(t *testing.T) {
	assert.Equal(t, " In its Config, set Hash to pg and FillFactor to 0.5.", howToConfigure(report.Row{Strategy: "robinhood", Hash: "pg", Fill: 0.5}))
	assert.Empty(t, howToConfigure(report.Row{Strategy: "relnode", Hash: "trivial", Fill: 0.9}))
}

func TestASweepTooLargeForMemoryDoesNotStart(t *testing.T) {
	var r report.Report
	if _, known := memlimit.Limit(); !known {
		t.Skip("this system tells no limit")
	}
	plan := Plan{Key: "page", Entries: []int{100, 1 << 30}}
	for size := range 1000 { // Some hundred terabytes.
		plan.BankSizes = append(plan.BankSizes, size+1)
	}
	assert.ErrorContains(t, OnWorkloads(t.Context(), plan, &r), "lower --entries")
	assert.Empty(t, r.Rows)
}

func TestAnInterruptedSweepKeepsWhatItMeasured(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var r report.Report
	err := OnWorkloads(ctx, Plan{
		Key: "uint64", Strategies: []string{"chained"}, Entries: []int{10, 20, 30},
		Timing: measure.Options{Rounds: 4, Turn: time.Microsecond, Progress: func(done float64) {
			if done >= 0.5 {
				cancel()
			}
		}},
	}, &r)
	assert.ErrorIs(t, err, context.Canceled)
	require.Len(t, r.Rows, 2)
	assert.Len(t, r.Rows[0].Time.Samples, 4)
	assert.Len(t, r.Rows[1].Time.Samples, 2)
}

// A sparse table is mostly empty buckets, and each has room for a key.
func TestTheMemoryCheckCoversASparseTable(t *testing.T) {
	const entries = 3300 // At fill 0.1, just too many for 32,768 buckets.
	plan := Plan{Key: "page", Strategies: []string{"robinhood"}, Fills: []float64{0.1}}
	list, err := variants[mapping.Tag](plan)
	require.NoError(t, err)
	list[0].params.Capacity = entries
	m, err := list[0].strategy.New(list[0].params)
	require.NoError(t, err)
	stats, _ := mapping.StatsOf(m)

	bound := int64(raceBytes(list, entries, 0))
	assert.GreaterOrEqual(t, bound, stats.Bytes)
	assert.LessOrEqual(t, bound, 2*stats.Bytes)
}
