package findings

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestFreelist(t *testing.T) {
	first := smoke(t, freelist).Rows[0]
	assert.Equal(t, "swept_per_miss", first.Counts[1].Key)
	assert.GreaterOrEqual(t, first.Counts[1].Value, 1.0, "without the writer every miss sweeps")
	assert.Zero(t, first.Counts[2].Value, "reads leave nothing to write")
}

func TestFreelistVerdict(t *testing.T) {
	gain := freelistPair{off: freelistResult{steady(129), 3}, on: freelistResult{steady(100), 0.1}}
	published := freelistResults{alone: gain, crowded: gain, dirtying: gain}
	j := judgeFreelist(2, published)
	assert.Equal(t, report.Reproduced, j.verdict)
	assert.Contains(t, j.reason, "on 2 cores, run 1.29x as fast")

	for name, spoil := range map[string]func(*freelistResults){
		"the writer slows a crowd": func(r *freelistResults) { r.crowded.on.time = steady(150) },
		"it spares no sweeping":    func(r *freelistResults) { r.alone.on.sweptPerMiss = 3 },
	} {
		results := published
		spoil(&results)
		assert.Equal(t, report.NotReproduced, judgeFreelist(8, results).verdict, name)
		assert.Equal(t, report.NeedsMoreCores, judgeFreelist(2, results).verdict, name)
	}
	published.crowded.on.time = noisy(125)
	assert.Equal(t, report.Inconclusive, judgeFreelist(8, published).verdict)
}
