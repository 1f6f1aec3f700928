package slru

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/bank"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// bankSize judges the three conclusions that the thread draws from its table.
func bankSize(script scriptRace) findings.Claim {
	return findings.Claim{
		ID:       "bank-size",
		Source:   thread,
		Headline: "Scanning wins in small banks, and a hash table in larger ones.",
		Text: "Scanning a bank beats a hash table up to 16 slots, but its time grows and the hash table's does not, so in " +
			"larger banks it loses. After pages 12346 to 12393 were written, reading page 12377 again and again took 10, " +
			"10, 15 and 17 s in 8, 16, 32 and 64 slots, against a flat 13 s with dynahash.",
		Rule: "That script runs on the SLRU's whole read call. The scalar scan, which is PostgreSQL's, must beat dynahash " +
			"at 8 and 16 slots. From 8 slots to 64 its time must grow, and dynahash's must stay within the margin of a " +
			"tie. Dynahash must win in full banks of 128 and 256, with the page in the middle slot. The thread never ran " +
			"those sizes, and this rule was written with our results known. The other rows do not count; chained is the " +
			"same algorithm in plain Go, and faster than the C.",
		Solo: true,
		Run: func(l *findings.Lab) (findings.Judgement, error) {
			r, err := script(l)
			if err != nil {
				return findings.Judgement{}, err
			}
			hits, misses, err := raceRandomPages(l)
			if err != nil {
				return findings.Judgement{}, err
			}
			l.Charts = append(l.Charts, randomChart(hits, misses))
			return judgeBankSize(r.one, r.middle, hits), nil
		},
	}
}

// A scriptRace is the measurement that bank-size and bank-crossover share.
type scriptRace func(*findings.Lab) (scriptResults, error)

type scriptResults struct {
	one    onePageResults
	middle middleResults
}

func raceScript(l *findings.Lab) (r scriptResults, err error) {
	if r.one, err = raceOnePage(l); err == nil {
		r.middle, err = raceMiddlePage(l)
	}
	return r, err
}

// scanWinsSmallBanks is the part that both findings have.
func (one onePageResults) scanWinsSmallBanks() report.Part {
	s := findings.State("The scan wins at 8 and 16 slots.", "the scan's speed over dynahash's at 8 and 16 slots, at the least", 1.3)
	return findings.Weakest(s.Beats(one.scalar[0], one.dynahash[0]), s.Beats(one.scalar[1], one.dynahash[1]))
}

func judgeBankSize(one onePageResults, middle middleResults, random bankCurve) findings.Judgement {
	large := findings.State("The hash table wins in larger banks.", "dynahash's speed over the scan's at 128 and 256 slots, at the least", 0)
	inBankOf := func(slots int) report.Part {
		return large.Beats(middle.dynahash, middle.scalar[slices.Index(middleSlots[:], slots)])
	}
	from := func(scans []measure.Timing) string {
		if slots := random.crossover(scans); slots != 0 {
			return "from " + report.Whole(slots) + " slots"
		}
		return "at no size tried"
	}
	return findings.Judgement{
		Parts: []report.Part{
			one.scanWinsSmallBanks(),
			findings.State("The scan's time grows with the slots.", "the scan's time at 64 slots over that at 8", 1.7).
				Beats(one.scalar[0], one.scalar[largest]),
			findings.State("The hash table's time stays level.", "dynahash's time at 64 slots over that at 8", 1).
				Matches(one.dynahash[largest], one.dynahash[0]),
			findings.Weakest(inBankOf(128), inBankOf(256)),
		},
		Reason: fmt.Sprintf("At 32 and 64 slots the scan takes %.2f and %.2f of dynahash's time, where the thread's took 1.15 "+
			"and 1.31; bank-crossover judges that. The script's page lands in slots %d, %d, %d and %d, so the scan is no longer "+
			"at 64 slots than at 32. "+
			"On random pages dynahash beats the scalar scan %s, and the %s vector scan %s; one array without banks takes "+
			"%.1f times as long as banks of 16.",
			findings.Speedup(one.dynahash[2], one.scalar[2]), findings.Speedup(one.dynahash[3], one.scalar[3]),
			one.slots[0], one.slots[1], one.slots[2], one.slots[3],
			from(random.scalar), bank.Vector(), from(random.vector),
			findings.Speedup(random.scalar[slices.Index(bankSizes, 16)], random.scalar[len(bankSizes)-1])),
	}
}
