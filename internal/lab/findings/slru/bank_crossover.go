package slru

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// bankCrossover judges the table that the thread published, and nothing beyond it.
func bankCrossover(script scriptRace) findings.Claim {
	return findings.Claim{
		ID:       "bank-crossover",
		Source:   thread,
		Headline: "Scanning wins at 8 and 16 slots, and loses at 32 and 64.",
		Text: "Scanning wins up to 16 slots, and a hash table from 32. Reading one page again and again took 10, 10, 15 " +
			"and 17 s with a scan of 8, 16, 32 and 64 slots, against a flat 13 s with dynahash.",
		Rule: "The thread's script runs on the SLRU's whole read call, as in bank-size. The scalar scan must beat dynahash " +
			"at 8 and 16 slots, and lose to it at 32 and at 64. The full banks show where the two cross, and do not count.",
		Solo: true,
		Run: func(l *findings.Lab) (findings.Judgement, error) {
			r, err := script(l)
			if err != nil {
				return findings.Judgement{}, err
			}
			l.Charts = append(l.Charts, r.middle.chart())
			return judgeBankCrossover(r), nil
		},
	}
}

func judgeBankCrossover(r scriptResults) findings.Judgement {
	loses := func(slots int, published float64) report.Part {
		i := slices.Index(ScanSlots[:], slots)
		return findings.State(fmt.Sprintf("The scan loses at %d slots.", slots),
			fmt.Sprintf("the scan's time over dynahash's at %d slots", slots), published).Beats(r.one.dynahash[i], r.one.scalar[i])
	}
	return findings.Judgement{
		Parts: []report.Part{loses(32, 1.15), loses(64, 1.31), r.one.scanWinsSmallBanks()},
		Reason: r.middle.describeCrossover() + " The reference dynahash can be a tenth faster than the C that it copies, " +
			"so a smaller margin than that may go the other way in PostgreSQL.",
	}
}
