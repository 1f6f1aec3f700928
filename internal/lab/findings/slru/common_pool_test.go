package slru

import (
	"math/rand/v2"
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
	verdict := func(cases ...commonPoolCase) report.Verdict { return judgeCommonPool(cases).Verdict() }
	gain := commonPoolCase{name: "a", split: 1000, common: 100}
	assert.Equal(t, report.Reproduced, verdict(gain, commonPoolCase{name: "b", split: 100, common: 104}, commonPoolCase{name: "c", split: 0, common: 0.5}))
	assert.Equal(t, report.NotReproduced, verdict(commonPoolCase{name: "b", split: 100, common: 100}))
	j := judgeCommonPool([]commonPoolCase{gain, {name: "b", split: 100, common: 120}})
	assert.Equal(t, report.NotReproduced, j.Verdict())
	assert.Contains(t, j.Parts[1].Figure(), "for b: 20")
}

func TestCommonPoolLoadsCountTheirIdleLogs(t *testing.T) {
	for _, load := range commonPoolLoads {
		rng, busy := rand.New(rand.NewPCG(1, 0)), map[commonPoolLog]bool{}
		for n := range int64(1000) {
			for _, key := range load.pages(nil, multixactWindow+n, rng) {
				busy[key.log] = true
			}
		}
		assert.Len(t, busy, int(commonPoolLogs)-load.idle, load.name)
	}
}
