package findings_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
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

func TestABusyMachineRefutesNothing(t *testing.T) {
	claim := findings.Claim{Run: func(l *findings.Lab) (findings.Judgement, error) {
		t, err := l.Race("case", costing(10), costing(20))
		return findings.Judgement{Parts: []report.Part{
			statement.Beats(t[0], t[1]), statement.Beats(t[1], t[0]), statement.Counted(1, false),
		}}, err
	}}
	for leap, want := range map[time.Duration][]report.Verdict{0: {yes, no, no}, time.Second: {yes, open, open}} {
		var now time.Duration
		clock := func() time.Duration { now += leap; return now }
		f, err := claim.Test(t.Context(), findings.Options{Cores: 2, Timing: measure.Options{Rounds: 9, ProbeClock: clock}})
		require.NoError(t, err)
		assert.Equal(t, want, findingstest.Verdicts(findings.Judgement{Parts: f.Parts}))
		assert.Equal(t, want[1], f.Verdict)
		assert.Equal(t, leap > 0, f.Busy())
		assert.Equal(t, leap > 0, strings.Contains(f.Reason, "busy"))
	}
}

func TestABurstOfOtherWorkIsWaitedOut(t *testing.T) {
	var now time.Duration
	rounds := 0
	timing := measure.Options{Rounds: 9, Progress: func(float64) { rounds++ }, ProbeClock: func() time.Duration {
		if rounds < 9 {
			now += time.Second
		}
		return now
	}}
	f, err := findings.Claim{Run: func(l *findings.Lab) (findings.Judgement, error) {
		_, err := l.Race("case", costing(10))
		return findings.Judgement{}, err
	}}.Test(t.Context(), findings.Options{Cores: 2, Timing: timing})
	require.NoError(t, err)
	assert.Equal(t, 18, rounds)
	assert.Len(t, f.Rows, 1)
	assert.False(t, f.Busy())
}

// The cost drifts from copy to copy, and the rounds of one copy all agree.
func TestEachCopyOfAContendedRaceIsOneSample(t *testing.T) {
	cost := time.Duration(50)
	f, err := findings.Claim{Run: func(l *findings.Lab) (findings.Judgement, error) {
		_, err := l.RaceCopies("case", 2, func() ([]findings.Entrant, error) {
			cost++
			return []findings.Entrant{costing(cost)}, nil
		})
		return findings.Judgement{}, err
	}}.Test(t.Context(), findings.Options{Cores: 2})
	require.NoError(t, err)
	got := f.Rows[0].Time
	assert.Len(t, got.Samples, 36)
	assert.Greater(t, got.High-got.Low, 10.0)
}
