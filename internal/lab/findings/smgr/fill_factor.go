package smgr

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

var fillFactor = findings.Claim{
	ID:     "fill-factor",
	Source: thread,
	Text: "A fill factor of 0.75 beats 0.9 where it gives a larger table. Summed over 100 to 1,000 partitions the " +
		"gain was 0.6%, but half of those pairs of tables were the same size; at 900 partitions, with loads of " +
		"0.447 and 0.894, it was 3.3%. Inserts and deletes are said to suffer more, and early growth often stops " +
		"a table short of 0.9.",
	Rule: "Reproduced if at 900 partitions 0.75 beats 0.9 for reads and for churn, and a table with a fill factor " +
		"of 0.9 makes at least a third of its doublings early.",
	Run: testFillFactor,
}

func testFillFactor(l *findings.Lab) (findings.Judgement, error) {
	// Early growth is off, so that the table reaches the load that the thread's did.
	filled := func(fill float64, s *relationScript, published float64) relationTable {
		t := smgrTable(fmt.Sprint("fill ", fill), "robinhood", "rotate-xor", s, published)
		t.Params.Fill, t.Params.FillOnly = fill, true
		return t
	}
	s := relations(l, "recovery", relationsFor(900))
	reads, err := findings.RaceTables(l, "900 partitions, reads", filled(0.9, s, 28.186), filled(0.75, s, 27.284))
	if err != nil {
		return findings.Judgement{}, err
	}
	s = relations(l, "churn", relationsFor(900))
	churn, err := findings.RaceTables(l, "900 partitions, churn", filled(0.9, s, 0), filled(0.75, s, 0))
	if err != nil {
		return findings.Judgement{}, err
	}

	chart := report.Chart{
		Title: "Time against load, in 4,096 buckets",
		X:     report.Axis{Label: "load (entries per bucket)"}, Y: report.Axis{Label: "time (ns per operation)"},
	}
	for _, workload := range []string{"hit", "miss", "churn"} {
		var tables []relationTable
		for _, fill := range []float64{0.25, 0.5, 0.75, 0.9} {
			tables = append(tables, filled(fill, relations(l, workload, int(4096*fill)), 0))
		}
		results, err := findings.RaceTables(l, "load pinned, "+workload, tables...)
		if err != nil {
			return findings.Judgement{}, err
		}
		for _, r := range results {
			chart.Add(workload, report.At(r.Load(), r.Timing))
		}
	}
	l.Charts = append(l.Charts, chart)

	growth, err := countGrowth(l)
	return judgeFillFactor(reads, churn, growth), err
}

// A growthCount is what tables did as they grew, with early growth on.
type growthCount struct{ doublings, early, sameSize int }

func countGrowth(l *findings.Lab) (c growthCount, err error) {
	keys := relations(l, "recovery", 1<<16).Preload
	var thresholds, partitions []int
	for buckets := 512; buckets <= len(keys); buckets *= 2 {
		thresholds = append(thresholds, int(0.9*float64(buckets)))
	}
	for n := 100; n <= 1000; n += 100 {
		partitions = append(partitions, relationsFor(n))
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
	for i, size := range tight {
		if size == loose[i] {
			c.sameSize++
		}
	}
	l.Tally("growth", "fill 0.9, to 65,536 buckets",
		report.Count{Key: "doublings", Value: float64(c.doublings)}, report.Count{Key: "early", Value: float64(c.early)})
	l.Tally("100 to 1,000 partitions", "fills 0.75 and 0.9",
		report.Count{Key: "pairs", Value: float64(len(partitions))}, report.Count{Key: "same_size", Value: float64(c.sameSize)})
	return c, nil
}

// sizesAfter returns a growing table's size after each number of inserts.
func sizesAfter(keys []matrix.Op[mapping.RelFileBackend], counts []int, fill float64, hash func(mapping.RelFileBackend) uint64) (sizes []int64, err error) {
	m, err := robinhood.New(robinhood.Config[mapping.RelFileBackend]{Capacity: recoveryCapacity, FillFactor: fill, Hash: hash})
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

func judgeFillFactor(reads, churn []findings.TableResult, growth growthCount) findings.Judgement {
	const tight, loose = 0, 1
	return findings.Judgement{
		Verdict: findings.AllOf(
			findings.Beats(reads[loose].Timing, reads[tight].Timing),
			findings.Beats(churn[loose].Timing, churn[tight].Timing),
			findings.Holds(3*growth.early >= growth.doublings),
		),
		Reason: fmt.Sprintf("At 900 partitions 0.75 is %.2f times as fast for reads and %.2f times for churn, with average chains of "+
			"%.2f against %.2f (published: 0.40 against 3.48). %d of %d doublings came early, and %d of the ten pairs "+
			"of tables were the same size.",
			findings.Speedup(reads[loose].Timing, reads[tight].Timing), findings.Speedup(churn[loose].Timing, churn[tight].Timing),
			reads[loose].AverageChain(), reads[tight].AverageChain(), growth.early, growth.doublings, growth.sameSize),
	}
}
