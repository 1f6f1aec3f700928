package findings_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestBeats(t *testing.T) {
	assert.Equal(t, report.Reproduced, findings.Beats(findingstest.Steady(10), findingstest.Steady(12)))
	assert.Equal(t, report.NotReproduced, findings.Beats(findingstest.Steady(12), findingstest.Steady(10)))
	assert.Equal(t, report.Inconclusive, findings.Beats(findingstest.Steady(10), findingstest.Steady(10.2)))
	assert.Equal(t, report.Inconclusive, findings.Beats(findingstest.Noisy(10), findingstest.Steady(11)))
}

func TestAllOf(t *testing.T) {
	yes, no, open := report.Reproduced, report.NotReproduced, report.Inconclusive
	assert.Equal(t, yes, findings.AllOf(yes, findings.Holds(true)))
	assert.Equal(t, open, findings.AllOf(yes, open, yes))
	assert.Equal(t, no, findings.AllOf(open, findings.Holds(false), yes))
	assert.Equal(t, open, findings.AllOf(report.NeedsMoreCores, open))
	assert.Equal(t, no, findings.AllOf(report.NeedsMoreCores, no))
}

func TestBeatsBy(t *testing.T) {
	for ns, want := range map[float64]report.Verdict{
		80: report.Reproduced, 90: report.Inconclusive, 110: report.Inconclusive, 120: report.NotReproduced,
	} {
		assert.Equal(t, want, findings.BeatsBy(1.15, findingstest.Steady(ns), findingstest.Steady(100)), ns)
	}
}

func TestGainsUnder(t *testing.T) {
	base := findingstest.Steady(100)
	assert.Equal(t, report.Reproduced, findings.GainsUnder(1.1, findingstest.Steady(95), base))
	assert.Equal(t, report.NotReproduced, findings.GainsUnder(1.1, findingstest.Steady(80), base))
	assert.Equal(t, report.Inconclusive, findings.GainsUnder(1.1, findingstest.Noisy(95), base))
}

func TestFewCoresExcuseOnlyATie(t *testing.T) {
	small, large, busy := findings.Machine{Cores: 2}, findings.Machine{Cores: 16}, findings.Machine{Cores: 16, Busy: true}
	assert.Equal(t, report.NotReproduced, small.Contended(16, report.NotReproduced))
	assert.Equal(t, report.NeedsMoreCores, small.Contended(16, report.Inconclusive))
	assert.Equal(t, report.Reproduced, small.Contended(16, report.Reproduced))
	assert.Equal(t, report.Inconclusive, large.Contended(16, report.Inconclusive))
	assert.Equal(t, report.Inconclusive, busy.Contended(16, report.NotReproduced))
	assert.Equal(t, report.Reproduced, busy.Contended(16, report.Reproduced))
}

func TestACrowdWithoutItsCoresSaysSo(t *testing.T) {
	const cores = 64
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	claim := findings.Claim{Run: func(l *findings.Lab) (findings.Judgement, error) {
		idle := measure.Contestant{Name: "idle", Run: func(n int) (int, error) { return n, nil }}
		timings, err := l.RaceCrowd("crowd", cores, findings.Entrant{Contestant: idle})
		assert.Len(t, timings, 1)
		return findings.Judgement{Verdict: l.Machine.Contended(cores, report.NotReproduced)}, err
	}}
	f, err := claim.Test(t.Context(), findings.Options{Cores: cores, Timing: measure.Options{Rounds: 9, Turn: 100 * time.Microsecond}})
	require.NoError(t, err)
	assert.Len(t, f.Rows, 1)
	assert.Equal(t, report.Inconclusive, f.Verdict)
	assert.Contains(t, f.Reason, "machine was busy")
}
