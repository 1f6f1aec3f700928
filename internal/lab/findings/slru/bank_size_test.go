package slru

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
)

func TestTheScriptsPageLandsAsInPostgreSQL(t *testing.T) {
	require.NoError(t, WithReaders(func(all Readers) error {
		for i, slot := range []int{0, 0, 31, 31} {
			assert.Equal(t, slot, all.Scalar[i].Slot)
		}
		return nil
	}))
}

func TestBankSize(t *testing.T) {
	f := findingstest.Smoke(t, bankSize)
	assert.Contains(t, f.Reason, "lands in slots 0, 0, 31 and 31")
	counts := map[string][]report.Count{}
	for _, row := range f.Rows {
		counts[row.Case+": "+row.Name] = row.Counts
	}
	assert.Equal(t, []report.Count{{Key: "slot", Value: 31}}, counts["one page: scalar, 32 slots"])
	assert.Contains(t, counts["random pages: scalar, 16 slots"], report.Count{Key: "avg_chain", Value: 7.5})
	assert.InDelta(t, 0.5, counts["random pages: dynahash"][1].Value, 0.1)
	assert.InDelta(t, 0.1, counts["random pages, one in ten a miss: scalar, 16 slots"][0].Value, 0.09)
	require.Len(t, f.Charts[0].Series, 6)
	for _, s := range f.Charts[0].Series {
		assert.Equal(t, []float64{4, 1024}, []float64{s.Points[0].X, s.Points[len(s.Points)-1].X}, s.Name)
	}
}

func TestIndexesFollowEvictions(t *testing.T) {
	for _, index := range []func() (slrucore.Index, error){newDynahashIndex, newChainedIndex} {
		require.NoError(t, withRig(func(r *rig) error {
			cache, err := r.create(slrucore.Config{Buffers: 4, BankSize: 4, NewIndex: index}, 0, 10, signPage)
			require.NoError(t, err)
			assert.Equal(t, -1, cache.SlotOf(5))
			assert.Equal(t, 1, cache.SlotOf(9))
			for page := range int64(10) {
				require.NoError(t, checkPage(cache, page))
			}
			require.NoError(t, cache.Zero(3))
			assert.ErrorContains(t, checkPage(cache, 3), "got page 0")
			return nil
		}))
	}
}

func TestBankSizeVerdict(t *testing.T) {
	steady := func(ns ...float64) (timings []measure.Timing) {
		for _, n := range ns {
			timings = append(timings, findingstest.Steady(n))
		}
		return timings
	}
	random := bankCurve{findingstest.Steady(13), steady(9, 10, 10, 13, 17, 30, 40, 50, 60), steady(8, 8, 8, 8, 9, 9, 10, 11, 12)}
	judge := func(hashed float64) findings.Judgement {
		return judgeBankSize(onePageResults{
			dynahash: findingstest.Steady(hashed), chained: findingstest.Steady(5), scalar: [4]measure.Timing(steady(10, 10, 15, 17)),
		}, random)
	}
	j := judge(13)
	assert.Equal(t, report.Reproduced, j.Verdict)
	for _, want := range []string{"takes 0.77, 0.77, 1.15 and 1.31", "scalar scan from 64 slots", "vector scan at no size tried", "6.0 times"} {
		assert.Contains(t, j.Reason, want)
	}
	assert.Equal(t, report.NotReproduced, judge(7).Verdict)
	assert.Equal(t, report.NotReproduced, judge(20).Verdict)
	assert.Equal(t, report.Inconclusive, judge(14).Verdict)
}
