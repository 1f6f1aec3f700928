package slru

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/findings/slru/clog"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestBankLocks(t *testing.T) {
	rows := findingstest.Smoke(t, bankLocks).Rows
	oneLock, banked := rows[1].Counts, rows[3].Counts
	for i := range 2 { // the shares of the hottest lock and counter
		assert.InDelta(t, 1, oneLock[i].Value, 0)
		assert.Less(t, banked[i].Value, 0.75)
	}
	assert.Equal(t, "grouped_share", rows[len(rows)-1].Counts[0].Key)
}

func TestBankLocksRule(t *testing.T) {
	commit := 100.0
	verdict := func(cores int, oneScan, oneLock, banked float64) report.Verdict {
		s := steady(oneScan, oneLock, 80, banked, 100, commit)
		return judgeBankLocks(findings.Machine{Cores: cores}, bankLocksTimes{s[0], s[1], s[2], s[3], s[4], s[5]}).Verdict()
	}
	assert.Equal(t, report.Reproduced, verdict(2, 100, 98, 50))
	assert.Equal(t, report.NeedsMoreCores, verdict(2, 100, 98, 100))
	assert.Equal(t, report.Inconclusive, verdict(64, 100, 98, 99))
	assert.Equal(t, report.NotReproduced, verdict(64, 100, 98, 120))
	assert.Equal(t, report.NotReproduced, verdict(64, 100, 40, 50), "banks alone made the gain")
	assert.Equal(t, report.NotReproduced, verdict(2, 100, 70, 50), "banks alone gain more than a little")
	assert.Equal(t, report.NotReproduced, verdict(2, 100, 98, 120), "few cores excuse no loss")
	commit = 120
	assert.Equal(t, report.NotReproduced, verdict(2, 100, 98, 50), "bank locks slow the group update")
}

func TestALongTransactionCommitsLater(t *testing.T) {
	require.NoError(t, withRig(func(r *rig) error {
		cache, err := r.create(groupUpdateDesigns[1].config, 0, 0, nil)
		require.NoError(t, err)
		load := &commitLoad{Log: clog.New(cache)}
		for _, step := range []struct {
			random uint64
			first  clog.Status
		}{{0, clog.InProgress}, {1, clog.InProgress}, {0, clog.Committed}} {
			require.NoError(t, load.transact(step.random))
			first, err := load.Status(clog.FirstXID)
			require.NoError(t, err)
			assert.Equal(t, step.first, first)
		}
		return nil
	}))
}
