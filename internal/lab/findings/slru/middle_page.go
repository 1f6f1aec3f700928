package slru

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/slrucore"
)

// The script has too few pages to make a scan longer than 32 comparisons. This
// file extends it to larger banks: each is full, and has the page in its middle
// slot, as for an average hit. At 64 slots the scan is the script's own.

// middleSlots are the sizes of those banks.
var middleSlots = [...]int{16, 32, 48, 64, 80, 96, 128, 256}

// threadCrossover is where a line through the thread's 10 s for one comparison and
// 15 s for 32 meets its hash table's 13 s.
const threadCrossover = 1 + 31*(13-10)/(15-10.0)

// middleResults are the times of dynahash, and of the scan by its comparisons.
type middleResults struct {
	dynahash    measure.Timing
	scalar      [len(middleSlots)]measure.Timing
	comparisons [len(middleSlots)]float64
}

func raceMiddlePage(l *findings.Lab) (results middleResults, err error) {
	err = withRig(func(r *rig) error {
		open := func(name string, slots int, c slrucore.Config) (Reader, error) {
			c.Buffers, c.BankSize = slots, slots
			return newReader(r, name, c, HotPage-int64(slots/2)+1, HotPage+int64(slots/2))
		}
		most := middleSlots[len(middleSlots)-1]
		hashed, err := open("dynahash", most, slrucore.Config{NewIndex: dynahashFor(most)})
		if err != nil {
			return err
		}
		entrants := []findings.Entrant{hashed.entrant(0)}
		for i, slots := range middleSlots {
			scan, err := open(scanName(true, slots), slots, slrucore.Config{Scalar: true})
			if err != nil {
				return err
			}
			entrants, results.comparisons[i] = append(entrants, scan.entrant(0)), float64(scan.Slot+1)
		}
		t, err := l.Race("one page, in the middle of a full bank", entrants...)
		if err == nil {
			results.dynahash = t[0]
			copy(results.scalar[:], t[1:])
		}
		return err
	})
	return results, err
}

// crossover returns the comparisons that cost what dynahash does. Each round gives
// one figure, on the line between the two scans whose times are just below and just
// above dynahash's, or at the nearer end if there are no such two.
func (m middleResults) crossover() measure.Estimate {
	rounds := make([]float64, len(m.dynahash.Samples))
	for round, hashed := range m.dynahash.Samples {
		i := 0
		for i < len(m.scalar) && m.scalar[i].Samples[round] <= hashed {
			i++
		}
		if i == 0 || i == len(m.scalar) {
			rounds[round] = m.comparisons[max(i-1, 0)]
			continue
		}
		below, above := m.scalar[i-1].Samples[round], m.scalar[i].Samples[round]
		rounds[round] = m.comparisons[i-1] + (m.comparisons[i]-m.comparisons[i-1])*(hashed-below)/(above-below)
	}
	return measure.NewEstimate(rounds)
}

// describeCrossover sets the crossover beside the thread's.
func (m middleResults) describeCrossover() string {
	c := m.crossover()
	ours := fmt.Sprintf("at %.1f comparisons (%.1f-%.1f)", c.Median, c.Low, c.High)
	if fewest, most := m.comparisons[0], m.comparisons[len(m.comparisons)-1]; c.Median == fewest || c.Median == most {
		ours = fmt.Sprintf("nowhere between %.0f and %.0f comparisons", fewest, most)
	}
	likeness := "is not the thread's"
	if (measure.Ratio{Median: c.Median / threadCrossover, Low: c.Low / threadCrossover, High: c.High / threadCrossover}).Tie() {
		likeness = "cannot be told from the thread's"
	}
	return fmt.Sprintf("Here the scan and dynahash cross %s. The thread's crossed between 16 and 32 slots, at about %.0f "+
		"comparisons on a line through its times. So the crossover here %s. It depends on the processor and the compiler.",
		ours, threadCrossover, likeness)
}

func (m middleResults) chart() report.Chart {
	chart := report.Chart{
		Title: "SLRU reads of one page",
		X:     report.Axis{Label: "comparisons in the scan", Log: true}, Y: report.Axis{Label: "time (ns per read)"},
		Guides: []report.Guide{{X: threadCrossover, Label: "the thread's crossover"}, {X: m.crossover().Median, Label: "the crossover here"}},
	}
	for i, comparisons := range m.comparisons {
		chart.Add("scalar scan", report.At(comparisons, m.scalar[i]))
		chart.Add("dynahash", report.At(comparisons, m.dynahash))
	}
	return chart
}
