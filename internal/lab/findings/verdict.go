package findings

import (
	"cmp"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// A Judgement has a verdict for each part of a claim, the main part first.
type Judgement struct {
	Parts []report.Part
	// Reason says what the parts' figures do not.
	Reason string
}

// worstFirst puts a part that needs more cores after a failure and a tie, so that
// it hides neither.
var worstFirst = []report.Verdict{report.NotReproduced, report.Inconclusive, report.NeedsMoreCores, report.Reproduced}

// Verdict is that of the worst part.
func (j Judgement) Verdict() report.Verdict {
	if len(j.Parts) == 0 {
		return report.Inconclusive
	}
	return Weakest(j.Parts...).Verdict
}

// onBusyMachine withdraws every refutation. That includes those by counts, since
// what a background goroutine gets done depends on its having a core.
func (j Judgement) onBusyMachine() Judgement {
	j.Parts = slices.Clone(j.Parts)
	for i, p := range j.Parts {
		if p.Verdict == report.NotReproduced {
			j.Parts[i].Verdict = report.Inconclusive
		}
	}
	j.Reason += " The machine was busy, so this run refutes nothing."
	return j
}

// Weakest sums up a statement that was tested several times, as at 8 and 16 slots.
// It returns the part with the worst verdict, and among those the least figure.
func Weakest(parts ...report.Part) report.Part {
	return slices.MinFunc(parts, func(a, b report.Part) int {
		return cmp.Or(cmp.Compare(slices.Index(worstFirst, a.Verdict), slices.Index(worstFirst, b.Verdict)),
			cmp.Compare(a.Measured.Median, b.Measured.Median))
	})
}

// A Statement is a part of a claim that is yet to be judged.
type Statement report.Part

// State takes the statement, the name of the figure that decides it, and the
// thread's value for that figure or zero.
func State(claim, quantity string, published float64) Statement {
	return Statement{Claim: claim, Quantity: quantity, Published: published}
}

// judged gives the verdict on a figure that may prove the statement, refute it,
// or do neither.
func (s Statement) judged(figure measure.Ratio, proved, refuted bool) report.Part {
	s.Measured, s.Verdict = measure.Estimate(figure), report.Inconclusive
	if proved {
		s.Verdict = report.Reproduced
	} else if refuted {
		s.Verdict = report.NotReproduced
	}
	return report.Part(s)
}

// Beats judges that the first timing is the faster. The figure is its speed over
// the second's.
func (s Statement) Beats(winner, loser measure.Timing) report.Part {
	r := measure.Compare(loser, winner)
	return s.judged(r, r.Slower(), r.Faster())
}

// Matches judges that two timings are the same. A wide interval is a tie too,
// so the whole interval must lie within the margin of a tie.
// The figure is the first's time over the second's.
func (s Statement) Matches(a, b measure.Timing) report.Part {
	r := measure.Compare(a, b)
	return s.judged(r, r.Level(), !r.Tie())
}

// GainsUnder judges that the first timing is less than so many times as fast as
// the second. The figure is its speed over the second's.
func (s Statement) GainsUnder(limit float64, fast, slow measure.Timing) report.Part {
	r := measure.Compare(slow, fast)
	return s.judged(r, r.High < limit, r.Low > limit)
}

// Counted judges by a figure that is counted, not timed.
func (s Statement) Counted(figure float64, holds bool) report.Part {
	return s.judged(measure.Ratio{Median: figure}, holds, !holds)
}

// Speedup returns how many times as fast the first timing is as the second, round
// by round, as a part's figure does.
func Speedup(fast, slow measure.Timing) float64 { return measure.Compare(slow, fast).Median }
