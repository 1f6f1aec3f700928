package findings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

const yes, no, open, more = report.Reproduced, report.NotReproduced, report.Inconclusive, report.NeedsMoreCores

var (
	statement     = findings.State("claim", "quantity", 2)
	steady, noisy = findingstest.Steady, findingstest.Noisy
)

func TestBeats(t *testing.T) {
	assert.Equal(t, report.Part{
		Claim: "claim", Verdict: yes, Quantity: "quantity", Measured: measure.Estimate{Median: 1.5, Low: 1.5, High: 1.5}, Published: 2,
	}, statement.Beats(steady(10), steady(15)))
	assert.Equal(t, no, statement.Beats(steady(12), steady(10)).Verdict)
	assert.Equal(t, open, statement.Beats(steady(10), steady(10.2)).Verdict)
	assert.Equal(t, open, statement.Beats(noisy(10), steady(11)).Verdict)
}

func TestMatches(t *testing.T) {
	assert.Equal(t, yes, statement.Matches(steady(102), steady(100)).Verdict)
	assert.Equal(t, no, statement.Matches(steady(104), steady(100)).Verdict)
	assert.Equal(t, no, statement.Matches(steady(96), steady(100)).Verdict)
	assert.Equal(t, open, statement.Matches(noisy(100), steady(100)).Verdict, "noise proves nothing")
}

func TestGainsUnder(t *testing.T) {
	assert.Equal(t, yes, statement.GainsUnder(1.1, steady(95), steady(100)).Verdict)
	assert.Equal(t, no, statement.GainsUnder(1.1, steady(80), steady(100)).Verdict)
	assert.Equal(t, open, statement.GainsUnder(1.1, noisy(95), steady(100)).Verdict)
}

func TestTheWorstPartDecides(t *testing.T) {
	of := func(verdicts ...report.Verdict) report.Verdict {
		var j findings.Judgement
		for _, v := range verdicts {
			j.Parts = append(j.Parts, report.Part{Verdict: v})
		}
		return j.Verdict()
	}
	assert.Equal(t, open, of())
	assert.Equal(t, yes, of(yes, yes))
	assert.Equal(t, more, of(yes, more))
	assert.Equal(t, open, of(more, open, yes))
	assert.Equal(t, no, of(open, no, more))

	small, large := statement.Counted(2, true), statement.Counted(3, true)
	assert.Equal(t, small, findings.Weakest(large, small))
}

func TestWhatAMachineCanJudge(t *testing.T) {
	for _, c := range []struct {
		findings.Machine
		// The verdicts for a win, a tie and a loss, in a claim about 16 cores.
		contended, onManyCores [3]report.Verdict
	}{
		{findings.Machine{Cores: 2}, [3]report.Verdict{yes, more, no}, [3]report.Verdict{more, more, more}},
		{findings.Machine{Cores: 8}, [3]report.Verdict{yes, more, no}, [3]report.Verdict{yes, more, no}},
		{findings.Machine{Cores: 16}, [3]report.Verdict{yes, open, no}, [3]report.Verdict{yes, open, no}},
	} {
		for i, v := range []report.Verdict{yes, open, no} {
			assert.Equal(t, c.contended[i], c.Contended(16, report.Part{Verdict: v}).Verdict, "%+v: %s", c.Machine, v)
			assert.Equal(t, c.onManyCores[i], c.OnManyCores(16, report.Part{Verdict: v}).Verdict, "%+v: %s", c.Machine, v)
		}
	}
}
