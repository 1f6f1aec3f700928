package findings

import (
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// A Judgement is a verdict with the figures that decided it.
type Judgement struct {
	Verdict report.Verdict
	Reason  string
}

// Beats judges the claim that the first timing is the faster.
func Beats(winner, loser measure.Timing) report.Verdict {
	switch r := measure.Compare(winner, loser); {
	case r.Faster():
		return report.Reproduced
	case r.Slower():
		return report.NotReproduced
	}
	return report.Inconclusive
}

// Holds judges a claim that has no noise in it.
func Holds(fact bool) report.Verdict {
	if fact {
		return report.Reproduced
	}
	return report.NotReproduced
}

// AllOf judges a claim of several parts. One part that fails refutes it, and
// one part left open leaves it open.
func AllOf(parts ...report.Verdict) report.Verdict {
	verdict := report.Reproduced
	for _, part := range parts {
		if part == report.NotReproduced {
			return part
		}
		if verdict == report.Reproduced {
			verdict = part
		}
	}
	return verdict
}

// GivenCores judges a claim about contention that its thread saw only from some
// number of cores up. A smaller machine can show the effect, but its failing to
// says nothing.
func GivenCores(have, need int, v report.Verdict) report.Verdict {
	if have < need && v != report.Reproduced {
		return report.NeedsMoreCores
	}
	return v
}

// Speedup returns how many times as fast the first timing is as the second.
func Speedup(fast, slow measure.Timing) float64 { return measure.Compare(slow, fast).Median }
