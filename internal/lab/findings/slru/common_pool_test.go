package slru

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestCommonPool(t *testing.T) {
	misses := map[string]float64{}
	for _, row := range findingstest.Smoke(t, commonPool).Rows {
		misses[row.Case+", "+row.Name] = row.Counts[0].Value
	}
	// References spread evenly over 720 pages miss two times in three, whatever
	// the policy.
	assert.InDelta(t, 667, misses["matching the ratios, 240 buffers, fixed ratios"], 30)
	assert.InDelta(t, 667, misses["matching the ratios, 240 buffers, common pool"], 30)
}

func TestCommonPoolRule(t *testing.T) {
	verdict := func(cases ...commonPoolCase) report.Verdict { return judgeCommonPool(cases).Verdict }
	gain := commonPoolCase{"a", 1000, 100}
	assert.Equal(t, report.Reproduced, verdict(gain, commonPoolCase{"b", 100, 104}, commonPoolCase{"c", 0, 0.5}))
	assert.Equal(t, report.NotReproduced, verdict(commonPoolCase{"b", 100, 100}))
	j := judgeCommonPool([]commonPoolCase{gain, {"b", 100, 120}})
	assert.Equal(t, report.NotReproduced, j.Verdict)
	assert.Contains(t, j.Reason, "worse for b")
}
