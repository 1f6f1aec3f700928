// Package findingstest has what the tests of every thread's findings share.
package findingstest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// Steady makes up a timing of nine equal rounds.
func Steady(ns float64) measure.Timing {
	return measure.NewTiming(ns, ns, ns, ns, ns, ns, ns, ns, ns)
}

// Noisy makes up a timing whose rounds stray from ns by up to 40%.
func Noisy(ns float64) measure.Timing {
	return measure.NewTiming(ns*0.6, ns*1.4, ns*0.7, ns*1.3, ns, ns*0.8, ns*1.2, ns*0.9, ns*1.1)
}

// Verdicts returns the verdict of each part.
func Verdicts(j findings.Judgement) (verdicts []report.Verdict) {
	for _, p := range j.Parts {
		verdicts = append(verdicts, p.Verdict)
	}
	return verdicts
}

// Smoke runs a claim's experiments as briefly as they go, and checks that the
// finding is whole. It asserts nothing of the verdict, which rests on timing.
func Smoke(t *testing.T, c findings.Claim) report.Finding {
	t.Helper()
	if c.Solo && testing.Short() {
		t.Skip("fills many tables, and gives the race detector nothing to find")
	}
	f, err := c.Test(t.Context(), findings.Options{
		Quick: true, Seed: 1, Cores: 2,
		Timing: measure.Options{Rounds: 1, Turn: 50 * time.Microsecond},
	})
	require.NoError(t, err)
	require.NotEmpty(t, f.Rows)
	for _, text := range []string{f.ID, f.Headline, f.Claim, f.Source, f.Rule, f.Reason, string(f.Verdict)} {
		assert.NotEmpty(t, text)
	}
	require.NotEmpty(t, f.Parts)
	for _, p := range f.Parts {
		for _, text := range []string{p.Claim, p.Quantity, string(p.Verdict)} {
			assert.NotEmpty(t, text, p.Claim)
		}
	}
	for _, row := range f.Rows {
		assert.LessOrEqual(t, len(row.Name), 28, row.Name)
		assert.LessOrEqual(t, len(row.Counts), 3, row.Name)
	}
	return f
}
