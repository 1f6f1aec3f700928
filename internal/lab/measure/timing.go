package measure

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

const confidence = 0.95

// An Estimate is a median with its 95% interval.
type Estimate struct{ Median, Low, High float64 }

// NewEstimate summarises one or more values.
func NewEstimate(values []float64) Estimate {
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	s := benchmath.AssumeNothing.Summary(sample, confidence)
	// Too few values give an endless interval; their range says more.
	return Estimate{s.Center, max(s.Lo, slices.Min(values)), min(s.Hi, slices.Max(values))}
}

// A Timing is one contestant's nanoseconds for each operation.
type Timing struct {
	Estimate
	// Samples has the time of each round, in order.
	Samples []float64
	// Ops is the number of operations asked for in each round.
	Ops int
	// Busy says that the machine was busy with other work during the run.
	Busy   bool
	probes []probe
}

// NewTiming summarises one or more rounds.
func NewTiming(samples ...float64) Timing {
	return Timing{Estimate: NewEstimate(samples), Samples: samples, Ops: 1}
}

// Sum adds one or more timings, which have as many rounds, round by round.
func Sum(timings ...Timing) Timing {
	sums := make([]float64, len(timings[0].Samples))
	for _, t := range timings {
		for round, ns := range t.Samples {
			sums[round] += ns
		}
	}
	sum := NewTiming(sums...)
	sum.Busy = slices.ContainsFunc(timings, func(t Timing) bool { return t.Busy })
	return sum
}

// Join makes one timing of the rounds of two. The first may have none.
func Join(first, second Timing) Timing {
	joined := NewTiming(slices.Concat(first.Samples, second.Samples)...)
	joined.Ops, joined.probes = second.Ops, slices.Concat(first.probes, second.probes)
	joined.Busy = busy(joined.probes)
	return joined
}

// A Ratio is one contestant's time over another's.
type Ratio Estimate

// tieMargin is the difference below which two contestants tie however steady
// the machine is: where code and data happen to lie is worth about this much.
const tieMargin = 0.03

// Compare returns a's time over b's. Both must come from one call of
// [Interleave]: it divides round by round, which cancels the machine's drift.
func Compare(a, b Timing) Ratio {
	ratios := make([]float64, min(len(a.Samples), len(b.Samples)))
	for i := range ratios {
		ratios[i] = a.Samples[i] / b.Samples[i]
	}
	return Ratio(NewEstimate(ratios))
}

// Faster reports whether the first contestant is faster beyond the noise.
func (r Ratio) Faster() bool { return r.High < 1 && r.Median < 1/(1+tieMargin) }

// Slower reports whether the first contestant is slower beyond the noise.
func (r Ratio) Slower() bool { return r.Low > 1 && r.Median > 1+tieMargin }

// Tie reports whether the difference is inside the noise.
func (r Ratio) Tie() bool { return !r.Faster() && !r.Slower() }

// Level reports whether the whole interval is inside the margin of a tie.
func (r Ratio) Level() bool { return r.Low >= 1/(1+tieMargin) && r.High <= 1+tieMargin }

// busyMargin is the lead that a busy machine does not explain. Other work evicts
// the caches, which costs some contestants more than others.
const busyMargin = 2

// BeyondDoubt reports whether a is faster than b beyond the noise and, if the machine
// was busy, at least twice as fast over the whole interval.
func BeyondDoubt(a, b Timing) bool {
	r := Compare(a, b)
	return r.Faster() && (!a.Busy && !b.Busy || r.High*busyMargin <= 1)
}

// Ranks places the timings of one run from 1, the fastest. Those that tie with
// the fastest of a place share it, and the next place skips as many numbers.
func Ranks(timings []Timing) []int {
	order := make([]int, len(timings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(timings[a].Median, timings[b].Median)
	})
	ranks := make([]int, len(timings))
	leader := 0
	for place, i := range order {
		if Compare(timings[i], timings[order[leader]]).Slower() {
			leader = place
		}
		ranks[i] = leader + 1
	}
	return ranks
}

// GeoMean returns the geometric mean of one or more ratios.
func GeoMean(ratios ...float64) float64 {
	sum := 0.0
	for _, r := range ratios {
		sum += math.Log(r)
	}
	return math.Exp(sum / float64(len(ratios)))
}
