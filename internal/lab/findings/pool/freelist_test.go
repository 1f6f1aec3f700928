package pool

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestFreelist(t *testing.T) {
	first := findingstest.Smoke(t, freelist).Rows[0]
	assert.Equal(t, "swept_per_miss", first.Counts[1].Key)
	assert.GreaterOrEqual(t, first.Counts[1].Value, 1.0, "without the writer every miss sweeps")
	assert.Zero(t, first.Counts[2].Value, "reads leave nothing to write")
}

func TestFreelistVerdict(t *testing.T) {
	gain := freelistPair{off: freelistResult{findingstest.Steady(129), 3}, on: freelistResult{findingstest.Steady(100), 0.1}}
	published := freelistResults{alone: gain, crowded: gain, dirtying: gain}
	j := judgeFreelist(findings.Machine{Cores: 2}, published)
	assert.Equal(t, report.Reproduced, j.Verdict)
	assert.Contains(t, j.Reason, "on 2 cores, run 1.29x as fast")

	for name, spoil := range map[string]func(*freelistResults){
		"the writer slows a crowd": func(r *freelistResults) { r.crowded.on.time = findingstest.Steady(150) },
		"it spares no sweeping":    func(r *freelistResults) { r.alone.on.sweptPerMiss = 3 },
	} {
		results := published
		spoil(&results)
		assert.Equal(t, report.NotReproduced, judgeFreelist(findings.Machine{Cores: 8}, results).Verdict, name)
		assert.Equal(t, report.NotReproduced, judgeFreelist(findings.Machine{Cores: 2}, results).Verdict, name)
	}
	published.crowded.on.time = findingstest.Noisy(125)
	assert.Equal(t, report.Inconclusive, judgeFreelist(findings.Machine{Cores: 8}, published).Verdict)
	assert.Equal(t, report.NeedsMoreCores, judgeFreelist(findings.Machine{Cores: 2}, published).Verdict)
	published.alone.on.sweptPerMiss = 3
	assert.Equal(t, report.NotReproduced, judgeFreelist(findings.Machine{Cores: 2}, published).Verdict, "a count needs no cores")
}
