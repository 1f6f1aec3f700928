package findings_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// costing returns an entrant whose operations take so long, by a clock of its own.
func costing(each time.Duration) findings.Entrant {
	var now time.Duration
	return findings.Entrant{Contestant: measure.Contestant{
		Run:   func(n int) (int, error) { now += time.Duration(n) * each; return n, nil },
		Clock: func() time.Duration { return now },
	}}
}

// raceOf races twelve copies of five rounds each.
func raceOf(ctx context.Context, newEntrant func(number int) findings.Entrant) (report.Finding, error) {
	made := 0
	return findings.Claim{Solo: true, Run: func(l *findings.Lab) (findings.Judgement, error) {
		_, err := l.RaceCopies("case", 1, func() ([]findings.Entrant, error) {
			made++
			return []findings.Entrant{newEntrant(made)}, nil
		})
		return findings.Judgement{}, err
	}}.Test(ctx, findings.Options{Cores: 2, Timing: measure.Options{Rounds: 15}})
}

func TestAnUnluckyCopyDoesNotMoveTheTime(t *testing.T) {
	f, err := raceOf(t.Context(), func(number int) findings.Entrant {
		if number == 1 {
			return costing(50)
		}
		return costing(10)
	})
	require.NoError(t, err)
	require.Len(t, f.Rows, 1)
	assert.Len(t, f.Rows[0].Time.Samples, 60)
	assert.Equal(t, measure.Estimate{Median: 10, Low: 10, High: 10}, f.Rows[0].Time.Estimate)
}

func TestAnInterruptedRaceKeepsItsCopiesSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f, err := raceOf(ctx, func(number int) findings.Entrant {
		e := costing(10)
		if number == 3 {
			e.Run = func(n int) (int, error) { cancel(); return n, nil }
		}
		return e
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, open, f.Verdict)
	assert.Len(t, f.Rows[0].Time.Samples, 10)
}

func TestACrowdWithoutItsCoresSaysSo(t *testing.T) {
	const cores = 64
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	claim := findings.Claim{Run: func(l *findings.Lab) (findings.Judgement, error) {
		timings, err := l.RaceCrowd("crowd", cores, costing(1))
		assert.Len(t, timings, 1)
		return findings.Judgement{Parts: []report.Part{l.Machine.Contended(cores, report.Part{Verdict: no})}}, err
	}}
	f, err := claim.Test(t.Context(), findings.Options{Cores: cores, Timing: measure.Options{Rounds: 9, Turn: 100 * time.Microsecond}})
	require.NoError(t, err)
	assert.Len(t, f.Rows, 1)
	assert.Equal(t, open, f.Verdict)
	assert.Contains(t, f.Reason, "machine was busy")
}
