package slru

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestBankLocks(t *testing.T) {
	rows := findingstest.Smoke(t, bankLocks).Rows
	oneLock, banked := rows[1].Counts, rows[3].Counts
	for i := range 2 { // the shares of the hottest lock and counter
		assert.InDelta(t, 1, oneLock[i].Value, 0)
		assert.Less(t, banked[i].Value, 0.75)
	}
}

func TestBankLocksRule(t *testing.T) {
	verdict := func(cores int, oneScan, oneLock, banked float64) report.Verdict {
		return judgeBankLocks(findings.Machine{Cores: cores}, findingstest.Steady(oneScan), findingstest.Steady(oneLock), findingstest.Steady(80), findingstest.Steady(banked)).Verdict()
	}
	assert.Equal(t, report.Reproduced, verdict(2, 100, 98, 50))
	assert.Equal(t, report.NeedsMoreCores, verdict(2, 100, 98, 100))
	assert.Equal(t, report.Inconclusive, verdict(64, 100, 98, 99))
	assert.Equal(t, report.NotReproduced, verdict(64, 100, 98, 120))
	assert.Equal(t, report.NotReproduced, verdict(64, 100, 40, 50), "banks alone made the gain")
	assert.Equal(t, report.NotReproduced, verdict(2, 100, 70, 50), "banks alone gain more than a little")
	assert.Equal(t, report.NotReproduced, verdict(2, 100, 98, 120), "few cores excuse no loss")
}
