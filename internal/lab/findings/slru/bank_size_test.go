package slru

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestBankSize(t *testing.T) { findingstest.Smoke(t, bankSize) }

func TestBankSizeVerdict(t *testing.T) {
	curve := func(hashed float64) bankCurve {
		return bankCurve{findingstest.MadeUp(hashed)[0], findingstest.MadeUp(9, 10, 10, 15, 17, 30, 60), findingstest.MadeUp(8, 8, 8, 8, 9, 10, 12)}
	}
	j := judgeBankSize(curve(13), curve(9.5))
	assert.Equal(t, report.Reproduced, j.Verdict)
	assert.Contains(t, j.Reason, "scalar scan from 32 slots (published: from 32), and the vector scan at no size tried")
	assert.Contains(t, j.Reason, "scalar scan from 8 slots, and the vector scan from 128 slots")
	assert.Equal(t, report.NotReproduced, judgeBankSize(curve(7), curve(13)).Verdict)
	assert.Equal(t, report.NotReproduced, judgeBankSize(curve(20), curve(13)).Verdict)
	assert.Equal(t, report.Inconclusive, judgeBankSize(curve(15), curve(13)).Verdict)
}
