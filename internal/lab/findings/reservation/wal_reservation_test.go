package reservation

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestWALReservation(t *testing.T) {
	rows := findingstest.Smoke(t, walReservation).Rows
	for _, alone := range rows[:len(walForms)] {
		assert.Equal(t, []report.Count{
			{Key: "hottest_lock_share", Value: 1}, {Key: "lock_waits_per_1k"}, {Key: "reserve_waits_per_1k"},
		}, alone.Counts)
	}

	counted := map[string]map[string]float64{}
	for _, form := range walForms {
		counted[form.name] = map[string]float64{}
	}
	for _, row := range rows {
		for _, c := range row.Counts {
			counted[row.Name][c.Key] = c.Value
		}
	}
	spin, free := counted[walForms[walSpin128].name], counted[walForms[walFree128].name]
	assert.Greater(t, spin["retries"], 50*free["retries"])
	assert.Zero(t, spin["table_probes"])
	assert.GreaterOrEqual(t, free["table_probes"], 2.0)
	assert.InDelta(t, 3, free["shared_words"], 0.2)
	assert.InDelta(t, 1, free["in_hottest_line"], 0.1)
}

func TestWALReservationVerdict(t *testing.T) {
	published := func() []measure.Timing {
		return []measure.Timing{
			walSpin8: findingstest.Steady(100), walFree8: findingstest.Steady(101),
			walSpin64: findingstest.Steady(261), walFree64: findingstest.Steady(69),
			walSpin128: findingstest.Steady(364), walFree128: findingstest.Steady(68),
		}
	}
	retries := [len(walForms)]float64{walSpin8: 10, walSpin64: 90, walSpin128: 180}
	judge := func(cores, form int, t measure.Timing) findings.Judgement {
		most := published()
		most[form] = t
		return judgeWALReservation(findings.Machine{Cores: cores}, published(), most, retries)
	}
	j := judge(walCores, walSpin8, findingstest.Steady(100))
	assert.Equal(t, report.Reproduced, j.Verdict())
	for _, p := range j.Parts[:3] {
		assert.InEpsilon(t, p.Published, p.Measured.Median, 0.01, p.Claim)
	}
	assert.Contains(t, j.Reason, "takes 1.01x")
	assert.Equal(t, report.Inconclusive, judge(walCores, walFree64, findingstest.Noisy(95)).Verdict())

	for _, spin := range []int{walSpin64, walSpin128} {
		assert.Equal(t, report.NotReproduced, judge(walCores, spin, findingstest.Steady(90)).Verdict())
		assert.Equal(t, report.NeedsMoreCores, judge(32, spin, findingstest.Steady(90)).Verdict(), "as the thread saw on 32")
	}
	for _, free := range []int{walFree64, walFree128} {
		assert.Equal(t, report.NotReproduced, judge(32, free, findingstest.Steady(120)).Verdict())
		assert.Equal(t, report.NeedsMoreCores, judge(2, free, findingstest.Steady(120)).Verdict())
	}
	assert.Contains(t, judge(2, walFree64, findingstest.Steady(300)).Reason, "is a loss")

	retries[walFree64] = 100
	assert.Equal(t, report.NotReproduced, judge(2, walFree64, findingstest.Steady(120)).Verdict(), "a count needs no cores")
}
