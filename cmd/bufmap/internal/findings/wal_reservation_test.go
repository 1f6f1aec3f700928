package findings

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/cmd/bufmap/internal/report"
	"github.com/bufmap/bufmap/internal/measure"
)

func TestWALReservation(t *testing.T) {
	for _, alone := range smoke(t, walReservation).Rows[:len(walForms)] {
		assert.Equal(t, []report.Count{{Key: "lock_waits_per_1k"}, {Key: "reserve_waits_per_1k"}}, alone.Counts)
	}
}

func TestWALReservationVerdict(t *testing.T) {
	published := func() []measure.Timing {
		return []measure.Timing{
			walSpin8: steady(100), walFree8: steady(101),
			walSpin64: steady(261), walFree64: steady(69),
			walSpin128: steady(364), walFree128: steady(68),
		}
	}
	j := judgeWALReservation(walCores, published(), published())
	assert.Equal(t, report.Reproduced, j.verdict)
	assert.Contains(t, j.reason, "-62% with the spinlock and +45% lock-free")
	assert.Contains(t, j.reason, "takes 1.01x")

	for form, ns := range map[int]float64{walSpin64: 90, walFree64: 120, walSpin128: 90, walFree128: 120} {
		most := published()
		most[form] = steady(ns)
		assert.Equal(t, report.NotReproduced, judgeWALReservation(walCores, published(), most).verdict, form)
		assert.Equal(t, report.NeedsMoreCores, judgeWALReservation(2, published(), most).verdict, form)
	}
	most := published()
	most[walFree64] = noisy(95)
	assert.Equal(t, report.Inconclusive, judgeWALReservation(walCores, published(), most).verdict)
}
