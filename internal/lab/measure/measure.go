// Package measure times code on a machine whose speed varies.
//
// Contestants take turns. In each round every contestant runs once, briefly, in
// an order shuffled anew, so whatever disturbs the machine disturbs them alike.
// A [Timing] is the median of the rounds with a 95% interval. Two timings are
// compared round by round ([Compare]), never across runs, and a difference
// inside the noise is a tie.
//
// Between turns, probes find out whether the machine is busy with other work
// (busy.go). They add a tenth to a run's time.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"
)

// A Contestant is one thing to time.
type Contestant struct {
	Name string
	// Run does about n operations, checks their results, and returns how many
	// it did, at least one. Work that comes in whole passes may round n up.
	Run func(n int) (done int, err error)
	// WarmUp is the fewest operations to run untimed before each turn. A
	// contestant with much data needs enough to bring that back into the caches.
	WarmUp int
	// Clock, if set, replaces [Now], for a contestant that must leave
	// its preparations out or that runs in another process.
	Clock func() time.Duration
}

// Options says how long to measure. Zero fields mean defaults.
type Options struct {
	// Rounds is the number of turns for each contestant (15). A 95% interval
	// needs six; with fewer, the interval is the whole range.
	Rounds int
	// Turn is the time that one turn aims for (10 ms).
	Turn time.Duration
	// Seed fixes the order of turns.
	Seed uint64
	// Goroutines is the most that a contestant runs at once (1). The machine is
	// busy if it cannot spare a core for each, or all its cores if it has fewer.
	Goroutines int
	// ProbeClock, if set, replaces [Now] in the probes, for tests. Under a clock that
	// stands still the machine is idle; under one that leaps a second a call it is busy.
	ProbeClock func() time.Duration
	// Progress, if set, is called after each round with the share now done.
	Progress func(done float64)
}

// warmUpShare is the part of a turn's work that runs untimed before it, to
// win back the caches from the contestant that ran last.
const warmUpShare = 3

// maxWarmUpTurns bounds a longer warm-up, for a contestant too slow to finish it.
const maxWarmUpTurns = 10

// Interleave times the contestants against each other, and returns a timing for
// each. If ctx ends it returns ctx's error, with timings of the whole rounds so
// far if there are any.
func Interleave(ctx context.Context, o Options, contestants ...Contestant) ([]Timing, error) {
	rounds, turn := cmp.Or(o.Rounds, 15), cmp.Or(o.Turn, 10*time.Millisecond)
	runtime.GC() // The garbage of setting up is not the contestants' to pay for.

	ops := make([]int, len(contestants))
	for i, c := range contestants {
		var err error
		if ops[i], err = c.calibrate(ctx, turn); err != nil {
			return nil, err
		}
	}

	samples := make([][]float64, len(contestants))
	prober := newProber(o)
	summarise := func(rounds int) (timings []Timing) {
		for i := 0; i < len(samples) && rounds > 0; i++ {
			t := NewTiming(samples[i][:rounds]...)
			t.Ops, t.Busy, t.probes = ops[i], busy(prober.probes), prober.probes
			timings = append(timings, t)
		}
		return timings
	}
	order := rand.New(rand.NewPCG(o.Seed, 0))
	for round := range rounds {
		for _, i := range order.Perm(len(contestants)) {
			if err := ctx.Err(); err != nil {
				return summarise(round), err
			}
			ns, err := contestants[i].turn(ops[i])
			if err != nil && errors.Is(err, ctx.Err()) { // The contestant saw the end first.
				return summarise(round), ctx.Err()
			} else if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], ns)
			prober.catchUp()
		}
		if o.Progress != nil {
			o.Progress(float64(round+1) / float64(rounds))
		}
	}
	return summarise(rounds), nil
}

// calibrate finds the number of operations that fills a turn, and so is the
// first warm-up too.
//
// A run that was interrupted looks as if it had filled the turn. So the number
// triples until three runs in a row take half a turn, and their median decides. Nor
// is a turn ever given fewer operations than were once seen to take less than half.
func (c Contestant) calibrate(ctx context.Context, turn time.Duration) (int, error) {
	const maxOps, runs = 1 << 28, 3
	n, tooFew := 64, 1
	var fits []float64 // the operations in a turn, by each long run of n
	for len(fits) < runs {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		done, took, err := c.time(n)
		if err != nil {
			return 0, err
		}
		if took >= turn/2 || max(n, done) >= maxOps/4 {
			fits = append(fits, float64(done)*float64(turn)/float64(took))
		} else {
			n, tooFew, fits = 3*max(n, done), done, nil
		}
	}
	slices.Sort(fits)
	return max(tooFew, int(min(maxOps, fits[runs/2]))), nil
}

// turn returns the nanoseconds for each of about n operations.
func (c Contestant) turn(n int) (float64, error) {
	done, took, err := c.time(max(1, n/warmUpShare, int(min(int64(c.WarmUp), int64(n)*maxWarmUpTurns))))
	// A contestant of whole passes that rounds its warm-up up to a turn has had it.
	if err == nil && (done < n || c.WarmUp > 0) {
		done, took, err = c.time(n)
	}
	return float64(took) / float64(done), err
}

func (c Contestant) time(n int) (done int, took time.Duration, err error) {
	clock := c.Clock
	if clock == nil {
		clock = Now
	}
	start := clock()
	done, err = c.Run(n)
	took = max(1, clock()-start)
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w", c.Name, err)
	case done < 1:
		err = fmt.Errorf("%s: did none of %d operations", c.Name, n)
	}
	return done, took, err
}
