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
	for _, plan := range []Plan{
		{Strategies: []string{"robinhood"}, Fills: []float64{0.1}},
		{Strategies: []string{"banked"}, Headrooms: []float64{20}},
	} {
		list, err := variants[mapping.Tag](plan)
		require.NoError(t, err)
		list[0].params.Capacity = list[0].capacity(entries)
		m, err := list[0].strategy.New(list[0].params)
		require.NoError(t, err)
		stats, _ := mapping.StatsOf(m)

		bound := int64(raceBytes(list, entries, 0))
		assert.GreaterOrEqual(t, bound, stats.Bytes)
		assert.LessOrEqual(t, bound, 3*stats.Bytes)
	}
}
