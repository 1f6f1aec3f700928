package findings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// steady makes up a timing of nine equal rounds.
func steady(ns float64) measure.Timing {
	return measure.NewTiming(ns, ns, ns, ns, ns, ns, ns, ns, ns)
}

// noisy makes up a timing whose rounds stray from ns by up to 40%.
func noisy(ns float64) measure.Timing {
	return measure.NewTiming(ns*0.6, ns*1.4, ns*0.7, ns*1.3, ns, ns*0.8, ns*1.2, ns*0.9, ns*1.1)
}

// smoke runs a claim's experiments as briefly as they go, and checks that the
// finding is whole. It asserts nothing of the verdict, which rests on timing.
func smoke(t *testing.T, c Claim) report.Finding {
	t.Helper()
	f, err := c.Test(t.Context(), Options{
		Quick: true, Seed: 1, Cores: 2,
		Timing: measure.Options{Rounds: 1, Turn: 50 * time.Microsecond},
	})
	require.NoError(t, err)
	require.NotEmpty(t, f.Rows)
	for _, text := range []string{f.ID, f.Claim, f.Source, f.Rule, f.Reason, string(f.Verdict)} {
		assert.NotEmpty(t, text)
	}
	for _, row := range f.Rows {
		assert.LessOrEqual(t, len(row.Name), 28, row.Name)
		assert.LessOrEqual(t, len(row.Counts), 3, row.Name)
	}
	return f
}

func TestBeats(t *testing.T) {
	assert.Equal(t, report.Reproduced, beats(steady(10), steady(12)))
	assert.Equal(t, report.NotReproduced, beats(steady(12), steady(10)))
	assert.Equal(t, report.Inconclusive, beats(steady(10), steady(10.2)))
	assert.Equal(t, report.Inconclusive, beats(noisy(10), steady(11)))
}

func TestAllOf(t *testing.T) {
	yes, no, open := report.Reproduced, report.NotReproduced, report.Inconclusive
	assert.Equal(t, yes, allOf(yes, holds(true)))
	assert.Equal(t, open, allOf(yes, open, yes))
	assert.Equal(t, no, allOf(open, holds(false), yes))
}

func TestGivenCores(t *testing.T) {
	assert.Equal(t, report.NeedsMoreCores, givenCores(2, 16, report.NotReproduced))
	assert.Equal(t, report.NeedsMoreCores, givenCores(2, 16, report.Inconclusive))
	assert.Equal(t, report.Reproduced, givenCores(2, 16, report.Reproduced))
	assert.Equal(t, report.NotReproduced, givenCores(16, 16, report.NotReproduced))
}
