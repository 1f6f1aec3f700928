package slru

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestSLRUSize(t *testing.T) {
	rows := findingstest.Smoke(t, slruSize).Rows
	assert.Greater(t, rows[0].Counts[0].Value, rows[1].Counts[0].Value, "a small pool reads more")
	assert.Zero(t, rows[len(rows)-1].Counts[0].Value, "the largest holds the window")
}

func TestSLRUSizeRule(t *testing.T) {
	verdict := func(cores int, larger, locked, banks float64) report.Verdict {
		return judgeSLRUSize(findings.Machine{Cores: cores}, slruSizeTimes{findingstest.Steady(100), findingstest.Steady(larger), findingstest.Steady(locked), findingstest.Steady(100), findingstest.Steady(banks)}).Verdict()
	}
	assert.Equal(t, report.Reproduced, verdict(8, 50, 40, 60))
	assert.Equal(t, report.NeedsMoreCores, verdict(2, 50, 40, 60))
	assert.Equal(t, report.NeedsMoreCores, verdict(8, 50, 50, 60))
	assert.Equal(t, report.NotReproduced, verdict(64, 50, 60, 60))
	assert.Equal(t, report.NotReproduced, verdict(2, 120, 40, 60), "size needs no cores")
	assert.Equal(t, report.NotReproduced, verdict(2, 50, 50, 120), "nor does the scan")
}

func TestSLRULoadsNoticeWrongPages(t *testing.T) {
	require.NoError(t, withRig(func(r *rig) error {
		subtrans, err := openSubtransLog(r, slruSizeDesigns[0].config)
		require.NoError(t, err)
		require.NoError(t, subtrans.findTop(1+subtransSavepoints))
		require.NoError(t, subtrans.Zero(0))
		require.ErrorContains(t, subtrans.findTop(1+subtransSavepoints), "wrong top")

		multis, err := openMultixactLog(r, slruSizeDesigns[0].config)
		require.NoError(t, err)
		for i := range uint64(2 * wordsPerPage) {
			require.NoError(t, multis.transact(i))
		}
		require.NoError(t, multis.members.Zero(0))
		require.ErrorContains(t, multis.check(0), "wrong member")
		return nil
	}))
}
