package slru

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/bank"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

var bankSize = findings.Claim{
	ID:     "bank-size",
	Source: thread,
	Text: "Scanning a bank beats a hash table up to 16 slots, and loses from 32. After pages 12346 to 12393 were " +
		"written, reading page 12377 again and again took 10, 10, 15 and 17 s in 8, 16, 32 and 64 slots, against a " +
		"flat 13 s with dynahash.",
	Rule: "That script runs on the SLRU's whole read call. The scalar scan, which is PostgreSQL's, must beat dynahash " +
		"at 8 and 16 slots, and lose to it at 32 and 64. A difference under 15% is a tie: the row named dynahash " +
		"stands for PostgreSQL's only that closely, and the thread's own two times for one slot differ by 13%. " +
		"The other rows do not count; chained is the same algorithm in plain Go, and faster than the C.",
	Solo: true,
	Run:  testBankSize,
}

// fidelity is how far the Go contestants may be from the C ones. It also covers
// the scan of 32 slots, whose time shifts by a tenth from run to run.
const fidelity = 1.15

func testBankSize(l *findings.Lab) (findings.Judgement, error) {
	one, err := raceOnePage(l)
	if err != nil {
		return findings.Judgement{}, err
	}
	hits, misses, err := raceRandomPages(l)
	if err != nil {
		return findings.Judgement{}, err
	}
	l.Charts = append(l.Charts, randomChart(hits, misses))
	return judgeBankSize(one, hits), nil
}

func judgeBankSize(one onePageResults, random bankCurve) findings.Judgement {
	hashed, scan := one.dynahash, one.scalar
	verdict := findings.AllOf(
		findings.BeatsBy(fidelity, scan[0], hashed), findings.BeatsBy(fidelity, scan[1], hashed),
		findings.BeatsBy(fidelity, hashed, scan[2]), findings.BeatsBy(fidelity, hashed, scan[3]))
	over := func(base measure.Timing) string {
		ratio := func(i int) float64 { return findings.Speedup(base, scan[i]) }
		return fmt.Sprintf("%.2f, %.2f, %.2f and %.2f", ratio(0), ratio(1), ratio(2), ratio(3))
	}
	from := func(scans []measure.Timing) string {
		if slots := random.crossover(scans); slots != 0 {
			return "from " + report.Whole(slots) + " slots"
		}
		return "at no size tried"
	}
	return findings.Judgement{Verdict: verdict, Reason: fmt.Sprintf("The scan takes %s of dynahash's time (published: "+
		"0.77, 0.77, 1.15 and 1.31), and %s of chained's. The page lands in slots %d, %d, %d and %d, so the step at 32 "+
		"is partly an accident of the script. On random pages dynahash beats the scalar scan %s, and the %s "+
		"vector scan %s; one array without banks takes %.1f times as long as banks of 16.",
		over(one.dynahash), over(one.chained), one.slots[0], one.slots[1], one.slots[2], one.slots[3],
		from(random.scalar), bank.Vector(), from(random.vector),
		findings.Speedup(random.scalar[slices.Index(bankSizes, 16)], random.scalar[len(bankSizes)-1]))}
}
