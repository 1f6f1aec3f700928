package wal

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
	j := judgeWALReservation(walCores, published(), published())
	assert.Equal(t, report.Reproduced, j.Verdict)
	assert.Contains(t, j.Reason, "-62% with the spinlock and +45% lock-free")
	assert.Contains(t, j.Reason, "takes 1.01x")

	for form, ns := range map[int]float64{walSpin64: 90, walFree64: 120, walSpin128: 90, walFree128: 120} {
		most := published()
		most[form] = findingstest.Steady(ns)
		assert.Equal(t, report.NotReproduced, judgeWALReservation(walCores, published(), most).Verdict, form)
		assert.Equal(t, report.NeedsMoreCores, judgeWALReservation(2, published(), most).Verdict, form)
	}
	most := published()
	most[walFree64] = findingstest.Noisy(95)
	assert.Equal(t, report.Inconclusive, judgeWALReservation(walCores, published(), most).Verdict)
}
