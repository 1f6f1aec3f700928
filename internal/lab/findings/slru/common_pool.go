package slru

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/report"
)

var commonPool = findings.Claim{
	ID:       "common-pool",
	Source:   thread,
	Headline: "One pool for all logs misses less than fixed shares.",
	Text: "Proposed, never measured: one pool for all logs, which follows the workload, misses less than the " +
		"same memory split among them by fixed ratios. The thread has no figure to reproduce, so the loads and the " +
		"rule are ours.",
	Rule: "The same page references go to one bufpool keyed by log and page, and to seven SLRUs sized by the " +
		"ratios that the thread quotes, at three sizes. The common pool must miss less over all cases, and in " +
		"no case miss over 5% more, unless by less than once in a thousand transactions. Nothing is timed.",
	Run: testCommonPool,
}

// commonPoolScales multiply commonPoolShares: 240, 480 and 960 buffers in all.
var commonPoolScales = []int{1, 2, 4}

// A commonPoolCase is the misses in a thousand transactions, for one workload
// and size.
type commonPoolCase struct {
	load          commonPoolLoad
	name          string
	split, common float64
}

func testCommonPool(l *findings.Lab) (findings.Judgement, error) {
	transactions := 50_000
	if l.Quick {
		transactions = 8_000
	}
	chart := report.Chart{
		Title: "Misses with a common pool and with fixed ratios",
		X:     report.Axis{Label: "buffers in all", Log: true},
		Y:     report.Axis{Label: "misses per 1,000 transactions"},
	}
	var cases []commonPoolCase
	for _, load := range commonPoolLoads {
		for _, scale := range commonPoolScales {
			buffers := commonPoolBuffers(scale)
			c := commonPoolCase{load: load, name: fmt.Sprintf("%s, %d buffers", load.name, buffers)}
			var err error
			if c.split, c.common, err = load.run(l.Ctx, scale, transactions, l.Seed); err != nil {
				return findings.Judgement{}, err
			}
			record := func(name string, misses float64) {
				l.Tally(c.name, name, report.Count{Key: "misses_per_1000", Value: misses})
				chart.Add(load.name+", "+name, report.Point{X: float64(buffers), Y: misses})
			}
			record("fixed ratios", c.split)
			record("common pool", c.common)
			cases = append(cases, c)
		}
	}
	l.Charts = append(l.Charts, chart)
	return judgeCommonPool(cases), nil
}

// meanMisses averages each side's misses over some cases.
func meanMisses(cases []commonPoolCase) (split, common float64) {
	for _, c := range cases {
		split += c.split / float64(len(cases))
		common += c.common / float64(len(cases))
	}
	return split, common
}

// judgeCommonPool takes the cases of one load after another.
func judgeCommonPool(cases []commonPoolCase) findings.Judgement {
	clearlyWorse := func(c commonPoolCase) bool { return c.common > max(c.split*1.05, c.split+1) }
	shown := slices.DeleteFunc(slices.Clone(cases), func(c commonPoolCase) bool { return !clearlyWorse(c) })
	if len(shown) == 0 {
		shown = cases
	}
	worst := slices.MaxFunc(shown, func(a, b commonPoolCase) int { return cmp.Compare(a.common-a.split, b.common-b.split) })
	var loads []string
	for sizes := range slices.Chunk(cases, len(commonPoolScales)) {
		split, common := meanMisses(sizes)
		loads = append(loads, fmt.Sprintf("%.0f against %.0f for %s, with %d of the seven logs idle",
			common, split, sizes[0].load.name, sizes[0].load.idle))
	}
	split, common := meanMisses(cases)
	return findings.Judgement{
		Parts: []report.Part{
			findings.State("Over all cases the common pool misses less.", "the common pool's misses over those of fixed ratios", 0).
				Counted(common/split, common < split),
			findings.State("In no case is it clearly worse.", "its further misses in 1,000 transactions, for "+worst.name, 0).
				Counted(worst.common-worst.split, !clearlyWorse(worst)),
		},
		Reason: fmt.Sprintf("Its authors never measured this. In 1,000 transactions the common pool's misses against those of "+
			"fixed ratios are %s. It can gain only where a busy log outgrows its share while others leave theirs unused.",
			strings.Join(loads, "; ")),
	}
}
