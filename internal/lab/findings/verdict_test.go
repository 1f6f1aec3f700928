package findings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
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
}

func TestGivenCores(t *testing.T) {
	assert.Equal(t, report.NeedsMoreCores, findings.GivenCores(2, 16, report.NotReproduced))
	assert.Equal(t, report.NeedsMoreCores, findings.GivenCores(2, 16, report.Inconclusive))
	assert.Equal(t, report.Reproduced, findings.GivenCores(2, 16, report.Reproduced))
	assert.Equal(t, report.NotReproduced, findings.GivenCores(16, 16, report.NotReproduced))
}
