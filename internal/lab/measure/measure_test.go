package measure

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A simulation is a machine whose speed drifts by a factor of three, jitters, and
// now and then stalls. No real clock enters these tests.
type simulation struct {
	*rand.Rand
	now      time.Duration
	slowness float64
}

func newSimulation(seed uint64) *simulation {
	return &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), slowness: 1}
}

func (s *simulation) contestant(ns float64) Contestant {
	return Contestant{
		Clock: func() time.Duration { return s.now },
		Run: func(n int) (int, error) {
			s.slowness = min(3, max(1, s.slowness*(1+0.04*s.NormFloat64())))
			cost := ns * s.slowness * (1 + 0.03*s.NormFloat64())
			if s.IntN(20) == 0 {
				cost *= 4
			}
			s.now += time.Duration(cost * float64(n))
			return n, nil
		},
	}
}

func TestItselfTiesAndDoubleTheWorkDoesNot(t *testing.T) {
	const runs = 100
	ties, losses := 0, 0
	for seed := range uint64(runs) {
		s := newSimulation(seed)
		timings, err := Interleave(t.Context(), Options{Seed: seed}, s.contestant(10), s.contestant(10), s.contestant(20))
		require.NoError(t, err)
		if Compare(timings[0], timings[1]).Tie() {
			ties++
		}
		double := Compare(timings[2], timings[0])
		require.Equal(t, double.Slower(), Compare(timings[0], timings[2]).Faster())
		require.InDelta(t, 2, double.Median, 0.3)
		if double.Slower() && Ranks(timings)[2] == 3 {
			losses++
		}
	}
	assert.GreaterOrEqual(t, ties, runs*9/10, "a 95% interval errs about five times in a hundred")
	assert.GreaterOrEqual(t, losses, runs*95/100)
}

func TestRanksShareAPlaceInATie(t *testing.T) {
	steady := func(ns float64) Timing { return NewTiming(ns, ns, ns, ns, ns, ns) }
	assert.Equal(t, []int{3, 1, 1, 4}, Ranks([]Timing{steady(20), steady(10.1), steady(10), steady(30)}))
}

func TestFewRoundsGiveTheirRange(t *testing.T) {
	assert.Equal(t, Estimate{2, 1, 9}, NewTiming(9, 1, 2).Estimate)
	assert.Equal(t, Estimate{5, 5, 5}, NewTiming(5).Estimate)
}

func TestAnInterruptionKeepsWholeRounds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := newSimulation(1)
	timings, err := Interleave(ctx, Options{Rounds: 10, Progress: func(done float64) {
		if done >= 0.3 {
			cancel()
		}
	}}, s.contestant(10), s.contestant(20))
	assert.ErrorIs(t, err, context.Canceled)
	require.Len(t, timings, 2)
	assert.Len(t, timings[1].Samples, 3)
}

func TestAnInterruptionWithinATurnKeepsWholeRounds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, done := newSimulation(1).contestant(10), 0.0
	run := c.Run
	c.Run = func(n int) (int, error) {
		if done >= 0.3 {
			cancel()
			return 0, ctx.Err()
		}
		return run(n)
	}
	timings, err := Interleave(ctx, Options{Rounds: 10, Progress: func(d float64) { done = d }}, c)
	assert.ErrorIs(t, err, context.Canceled)
	require.Len(t, timings, 1)
	assert.Len(t, timings[0].Samples, 3)
}

func TestAWarmUpPrecedesEachTurnAndIsNotTimed(t *testing.T) {
	var now time.Duration
	cold := false
	clock := func() time.Duration { return now }
	large := Contestant{WarmUp: 5e6, Clock: clock, Run: func(n int) (int, error) {
		if now += time.Duration(10 * n); cold {
			now, cold = now+time.Second, n < 5e6
		}
		return n, nil
	}}
	evicting := Contestant{Clock: clock, Run: func(n int) (int, error) {
		now, cold = now+time.Duration(n), true
		return n, nil
	}}
	timings, err := Interleave(t.Context(), Options{}, large, evicting)
	require.NoError(t, err)
	assert.Equal(t, Estimate{10, 10, 10}, timings[0].Estimate)
}

func TestADisturbedRunDoesNotSizeTheTurns(t *testing.T) {
	const turn, each = 400 * time.Microsecond, 50 * time.Nanosecond
	for name, disturb := range map[string]func(time.Duration) time.Duration{
		"a long stall":  func(d time.Duration) time.Duration { return d + time.Second },
		"a short stall": func(d time.Duration) time.Duration { return d + turn/2 },
		"a lucky run":   func(d time.Duration) time.Duration { return d / 10 },
	} {
		for disturbed := range 12 {
			var now time.Duration
			calls := 0
			timings, err := Interleave(t.Context(), Options{Turn: turn}, Contestant{
				Clock: func() time.Duration { return now },
				Run: func(n int) (int, error) {
					took := time.Duration(n) * each
					if calls == disturbed {
						took = disturb(took)
					}
					now, calls = now+took, calls+1
					return n, nil
				},
			})
			require.NoError(t, err)
			assert.Equal(t, int(turn/each), timings[0].Ops, "%s in call %d", name, disturbed)
			assert.InDelta(t, 50, timings[0].Median, 0)
		}
	}
}

func TestAWrongResultEndsTheRun(t *testing.T) {
	_, err := Interleave(t.Context(), Options{}, Contestant{Name: "x", Run: func(int) (int, error) { return 0, errors.New("wrong slot") }})
	assert.EqualError(t, err, "x: wrong slot")
}

func TestParallelSharesTheWork(t *testing.T) {
	var total atomic.Int64
	done, err := Parallel(3, func(worker, n int) error {
		if total.Add(int64(n)); worker == 2 {
			return errors.ErrUnsupported
		}
		return nil
	})(10)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Equal(t, 12, done)
	assert.Equal(t, int64(12), total.Load())
}

func TestSumAddsRoundByRound(t *testing.T) {
	sum := Sum(NewTiming(1, 9, 2), NewTiming(30, 10, 20))
	assert.Equal(t, []float64{31, 19, 22}, sum.Samples)
	assert.InDelta(t, 22, sum.Median, 0)
}
