package findings

import (
	"slices"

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

// BeatsBy is [Beats] where any speed-up below the margin, either way, is a tie.
func BeatsBy(margin float64, winner, loser measure.Timing) report.Verdict {
	if gain := measure.Compare(loser, winner); gain.Low > margin || gain.High < 1/margin {
		return Holds(gain.Low > margin)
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

// AllOf judges a claim of several parts by its worst. So a part that needs more
// cores hides neither a failure nor a tie of another.
func AllOf(parts ...report.Verdict) report.Verdict {
	for _, v := range []report.Verdict{report.NotReproduced, report.Inconclusive, report.NeedsMoreCores} {
		if slices.Contains(parts, v) {
			return v
		}
	}
	return report.Reproduced
}

// GainsUnder judges the claim that the first timing is less than so many times
// as fast as the second.
func GainsUnder(limit float64, fast, slow measure.Timing) report.Verdict {
	if gain := measure.Compare(slow, fast); gain.High < limit || gain.Low > limit {
		return Holds(gain.High < limit)
	}
	return report.Inconclusive
}

// Speedup returns how many times as fast the first timing is as the second. It is
// for showing, so it is the quotient of the two times that the rows show.
func Speedup(fast, slow measure.Timing) float64 { return slow.Median / fast.Median }
