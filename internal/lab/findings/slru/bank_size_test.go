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
	claims := Claims()
	f, crossover := findingstest.Smoke(t, claims[0]), findingstest.Smoke(t, claims[1])
	assert.Equal(t, f.Rows[:len(crossover.Rows)], crossover.Rows, "they share one measurement")
	assert.Contains(t, f.Reason, "lands in slots 0, 0, 31 and 31")
	counts := map[string][]report.Count{}
	for _, row := range f.Rows {
		counts[row.Case+": "+row.Name] = row.Counts
	}
	assert.Equal(t, []report.Count{{Key: "slot", Value: 31}}, counts["one page: scalar, 32 slots"])
	assert.Equal(t, []report.Count{{Key: "slot", Value: 63}}, counts["one page, in the middle of a full bank: scalar, 128 slots"])
	assert.Contains(t, counts["random pages: scalar, 16 slots"], report.Count{Key: "avg_chain", Value: 7.5})
	assert.InDelta(t, 0.5, counts["random pages: dynahash"][1].Value, 0.1)
	assert.InDelta(t, 0.1, counts["random pages, one in ten a miss: scalar, 16 slots"][0].Value, 0.09)
	require.Len(t, f.Charts[0].Series, 6)
	for _, s := range f.Charts[0].Series {
		assert.Equal(t, []float64{4, 1024}, []float64{s.Points[0].X, s.Points[len(s.Points)-1].X}, s.Name)
	}
}

func TestIndexesFollowEvictions(t *testing.T) {
	for _, index := range []func() (slrucore.Index, error){dynahashFor(4), newChainedIndex} {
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

func steady(ns ...float64) (timings []measure.Timing) {
	for _, n := range ns {
		timings = append(timings, findingstest.Steady(n))
	}
	return timings
}

// onALine makes up scans that take 10 ns and so much more for each comparison.
func onALine(each float64, dynahash measure.Timing) middleResults {
	m := middleResults{dynahash: dynahash}
	for i, slots := range middleSlots {
		m.comparisons[i] = float64(slots / 2)
		m.scalar[i] = findingstest.Steady(10 + each*m.comparisons[i])
	}
	return m
}

func TestEachPartOfBankSizeCanFail(t *testing.T) {
	random := bankCurve{findingstest.Steady(13), steady(9, 10, 10, 13, 17, 30, 40, 50, 60), steady(8, 8, 8, 8, 9, 9, 10, 11, 12)}
	judge := func(scan, hashed []measure.Timing, each float64) findings.Judgement {
		return judgeBankSize(onePageResults{scalar: [4]measure.Timing(scan), dynahash: [4]measure.Timing(hashed)},
			onALine(each, findingstest.Steady(13)), random)
	}
	const yes, no, open = report.Reproduced, report.NotReproduced, report.Inconclusive
	scan, hashed := steady(10, 10, 15, 17), steady(13, 13, 13, 13)
	for name, c := range map[string]struct {
		findings.Judgement
		want []report.Verdict
	}{
		"as published":            {judge(scan, hashed, 0.15), []report.Verdict{yes, yes, yes, yes}},
		"a tie at 32 slots":       {judge(steady(10, 10, 13, 13), hashed, 0.1), []report.Verdict{yes, yes, yes, yes}},
		"a win by 5% is a win":    {judge(steady(12.3, 12.3, 15, 17), hashed, 0.15), []report.Verdict{yes, yes, yes, yes}},
		"the scan loses at 8":     {judge(steady(14, 10, 15, 17), hashed, 0.15), []report.Verdict{no, yes, yes, yes}},
		"the scan loses at 16":    {judge(steady(10, 14, 15, 17), hashed, 0.15), []report.Verdict{no, yes, yes, yes}},
		"the scan is level":       {judge(steady(10, 10, 10, 10), hashed, 0.15), []report.Verdict{yes, open, yes, yes}},
		"the scan gets faster":    {judge(steady(10, 10, 9, 9), hashed, 0.15), []report.Verdict{yes, no, yes, yes}},
		"the hash table slows":    {judge(scan, steady(13, 13, 13, 14), 0.15), []report.Verdict{yes, yes, no, yes}},
		"the scan wins at 128":    {judge(scan, hashed, 0.03), []report.Verdict{yes, yes, yes, no}},
		"the scan wins all along": {judge(scan, hashed, 0.01), []report.Verdict{yes, yes, yes, no}},
	} {
		assert.Equal(t, c.want, findingstest.Verdicts(c.Judgement), name)
	}
	for _, want := range []string{"scalar scan from 64 slots", "vector scan at no size tried", "6.0 times"} {
		assert.Contains(t, judge(scan, hashed, 0.15).Reason, want)
	}
}

func TestBankCrossoverJudgesTheThreadsTable(t *testing.T) {
	const yes, no, open = report.Reproduced, report.NotReproduced, report.Inconclusive
	for scan, want := range map[[4]float64][]report.Verdict{
		{10, 10, 15, 17}: {yes, yes, yes},
		{10, 10, 13, 17}: {open, yes, yes},
		{10, 10, 12, 12}: {no, no, yes},
		{10, 14, 15, 17}: {yes, yes, no},
	} {
		one := onePageResults{scalar: [4]measure.Timing(steady(scan[:]...)), dynahash: [4]measure.Timing(steady(13, 13, 13, 13))}
		j := judgeBankCrossover(scriptResults{one, onALine(0.5, findingstest.Steady(25))})
		assert.Equal(t, want, findingstest.Verdicts(j), scan)
		assert.Contains(t, j.Reason, "at 30.0 comparisons")
	}
}

func TestCrossover(t *testing.T) {
	assert.Regexp(t, `at 30.0 comparisons \(30.0-30.0\).* about 20 .* is not the thread's`, onALine(0.5, findingstest.Steady(25)).describeCrossover())
	assert.Contains(t, onALine(0.5, findingstest.Steady(20)).describeCrossover(), "cannot be told from the thread's")
	for _, dynahash := range []float64{5, 500} {
		assert.Contains(t, onALine(0.5, findingstest.Steady(dynahash)).describeCrossover(), "nowhere between 8 and 128")
	}
	noisy := onALine(0.5, findingstest.Noisy(25)).crossover()
	assert.InDeltaSlice(t, []float64{15, 30, 45}, []float64{noisy.Low, noisy.Median, noisy.High}, 1e-9)
}
