package smgr

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

var fillFactor = findings.Claim{
	ID:       "fill-factor",
	Source:   thread,
	Headline: "A fill factor of 0.75 beats 0.9, if only just.",
	Text: "A fill factor of 0.75 beats 0.9, if only just. Summed over 100 to 1,000 partitions the gain was 0.6%, which " +
		"its author took for possible noise, and kept 0.9: at 900 partitions, with loads of 0.447 and 0.894, it " +
		"was 3.3%, but half of the pairs of tables were the same size, and those differed by up to 4.2%. Inserts " +
		"and deletes are said to suffer more, and early growth can stop a table short of 0.9.",
	Rule: "Summed over the thread's ten sizes, 0.75 must beat 0.9 for reads, and by more than any pair of equal size " +
		"differs. At 900 partitions it must win for churn. Some doubling of a table with a fill factor of 0.9 must " +
		"come early; the thread gives no rate. The timed tables have early growth off, so that they reach the thread's loads.",
	Solo: true,
	Run:  testFillFactor,
}

// fillCases has the thread's seconds under each fill factor.
var fillCases = []struct {
	partitions   int
	tight, loose float64
}{
	{100, 22.226, 21.898}, {200, 25.493, 23.105}, {300, 24.251, 25.274}, {400, 25.611, 25.139}, {500, 25.454, 25.738},
	{600, 26.82, 26.656}, {700, 27.102, 27.577}, {800, 27.546, 27.608}, {900, 28.186, 27.284}, {1000, 28.153, 29},
}

// filled has early growth off, so as to reach the loads that the thread's did.
func filled(fill float64) design {
	return strategy(fmt.Sprint("fill ", fill), "robinhood", "rotate-xor", fill)
}

// A fillPair is one race, of a fill factor of 0.9 and one of 0.75.
type fillPair struct{ tight, loose result }

func raceFills(l *findings.Lab, name string, s *Script, tight, loose float64) (fillPair, error) {
	results, err := race(l, name, s, filled(0.9).published(tight), filled(0.75).published(loose))
	if err != nil {
		return fillPair{}, err
	}
	return fillPair{results[0], results[1]}, nil
}

func testFillFactor(l *findings.Lab) (j findings.Judgement, err error) {
	reads := make([]fillPair, len(fillCases))
	for i, c := range fillCases {
		s := relations(l, "recovery", relationsFor(c.partitions))
		if reads[i], err = raceFills(l, report.Whole(c.partitions)+" partitions, reads", s, c.tight, c.loose); err != nil {
			return j, err
		}
	}
	churn, err := raceFills(l, "900 partitions, churn", relations(l, "churn", relationsFor(900)), 0, 0)
	if err != nil {
		return j, err
	}
	if err := chartLoads(l); err != nil {
		return j, err
	}
	growth, err := countGrowth(l)
	return judgeFillFactor(reads, churn, growth), err
}

func chartLoads(l *findings.Lab) error {
	chart := report.Chart{
		Title: "Time against load, in 4,096 buckets",
		X:     report.Axis{Label: "load (entries per bucket)"}, Y: report.Axis{Label: "time (ns per operation)"},
	}
	fills := []float64{0.25, 0.5, 0.75, 0.9}
	var designs []design
	for _, fill := range fills {
		designs = append(designs, filled(fill))
	}
	for _, workload := range []string{"hit", "miss", "churn"} {
		script := func(i int) *Script { return relations(l, workload, int(4096*fills[i])) }
		results, err := raceEach(l, "fixed loads, "+workload, script, designs)
		if err != nil {
			return err
		}
		for _, r := range results {
			chart.Add(workload, report.At(r.load(), r.Timing))
		}
	}
	l.Charts = append(l.Charts, chart)
	return nil
}

// A growthCount is what tables did as they grew, with early growth on.
type growthCount struct{ doublings, early int }

func countGrowth(l *findings.Lab) (c growthCount, err error) {
	keys := relations(l, "recovery", 1<<16).Preload
	var thresholds, partitions []int
	for buckets := 512; buckets <= len(keys); buckets *= 2 {
		thresholds = append(thresholds, int(0.9*float64(buckets)))
	}
	for _, f := range fillCases {
		partitions = append(partitions, relationsFor(f.partitions))
	}
	grown, grownErr := sizesAfter(keys, thresholds, 0.9, hashfn.PG)
	loose, looseErr := sizesAfter(keys, partitions, 0.75, threadhash.RotateXor)
	tight, tightErr := sizesAfter(keys, partitions, 0.9, threadhash.RotateXor)
	if err := errors.Join(grownErr, looseErr, tightErr); err != nil {
		return c, err
	}

	c.doublings = len(grown)
	for i, size := range grown {
		if size > 512<<i {
			c.early++
		}
	}
	sameSize := 0
	for i, size := range tight {
		if size == loose[i] {
			sameSize++
		}
	}
	l.Tally("growth", "fill 0.9, to 65,536 buckets",
		report.Count{Key: "doublings", Value: float64(c.doublings)}, report.Count{Key: "early", Value: float64(c.early)})
	l.Tally("100 to 1,000 partitions", "fills 0.75 and 0.9",
		report.Count{Key: "pairs", Value: float64(len(partitions))}, report.Count{Key: "same_size", Value: float64(sameSize)})
	return c, nil
}

// sizesAfter returns a growing table's size after each number of inserts.
func sizesAfter(keys []op, counts []int, fill float64, hash func(key) uint64) (sizes []int64, err error) {
	m, err := robinhood.New(robinhood.Config[key]{Capacity: Capacity, FillFactor: fill, Hash: hash})
	if err != nil {
		return nil, err
	}
	for _, count := range counts {
		for _, op := range keys[m.Len():count] {
			m.Insert(op.Key, op.Slot)
		}
		stats, _ := m.Stats()
		sizes = append(sizes, stats.Size)
	}
	return sizes, nil
}

func judgeFillFactor(reads []fillPair, churn fillPair, growth growthCount) findings.Judgement {
	var tight, loose []measure.Timing
	best, noise := 0.0, 1.0
	for _, p := range reads {
		tight, loose = append(tight, p.tight.Timing), append(loose, p.loose.Timing)
		gain := speedup(p.loose, p.tight)
		if best = max(best, gain); p.tight.Size == p.loose.Size {
			noise = max(noise, gain, 1/gain)
		}
	}
	summed := findings.State("Summed over the ten sizes, 0.75 beats 0.9 for reads.", "0.75's speed over 0.9's for reads", 1.006).
		Beats(measure.Sum(loose...), measure.Sum(tight...))
	if summed.Verdict == report.Reproduced && summed.Measured.Median <= noise {
		summed.Verdict = report.Inconclusive
	}
	return findings.Judgement{
		Parts: []report.Part{
			summed,
			findings.State("At 900 partitions it wins for inserts and deletes.", "0.75's speed over 0.9's for churn", 0).
				Beats(churn.loose.Timing, churn.tight.Timing),
			findings.State("Early growth can stop a table short of 0.9.", fmt.Sprintf("doublings that came early, of %d", growth.doublings), 0).
				Counted(float64(growth.early), growth.early > 0),
		},
		Reason: fmt.Sprintf("At its best size 0.75 is %.2f times as fast for reads (published: 1.10), and tables of equal "+
			"size differ by up to %.2f times (1.04). These are times of the table alone, which was a small part of the thread's.",
			best, noise),
	}
}
