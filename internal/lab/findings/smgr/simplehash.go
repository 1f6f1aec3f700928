package smgr

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

var simplehashVsDynahash = findings.Claim{
	ID:     "simplehash-vs-dynahash",
	Source: thread,
	Text: "Open addressing beats chaining for 2,032 relation keys. Recovery took 124.49 s with dynahash, " +
		"117.685 s with simplehash, and 113.375 s with a cheaper hash too. The trivial hash helps either " +
		"table, and simplehash with it is fastest of all. Neither table takes a lock.",
	Rule: "Reproduced if, with the tables alone, robinhood beats chained under hash_bytes and the cheaper hash " +
		"beats both, and in every two-by-two table robinhood with the trivial hash beats the other three. " +
		"The replay through smgr and the pool shows how much of that a whole system sees.",
	Run: testSimplehash,
}

// simplehashSquares is the thread's two-by-two table: the seconds of dynahash and
// of simplehash, each with hash_bytes and with the trivial hash.
var simplehashSquares = []struct {
	partitions int
	seconds    [4]float64
}{
	{1500, [4]float64{3.18, 2.97, 3.03, 2.79}},
	{3200, [4]float64{3.64, 3.46, 3.47, 3.25}},
	{3500, [4]float64{3.73, 3.54, 3.58, 3.34}},
}

func testSimplehash(l *findings.Lab) (findings.Judgement, error) {
	s := relations(l, "recovery", relationsFor(1000))
	alone, err := findings.RaceTables(l, "1,000 partitions, the table alone",
		smgrTable("chained, hash_bytes", "chained", "pg", s, 124.49),
		smgrTable("robinhood, hash_bytes", "robinhood", "pg", s, 117.685),
		smgrTable("robinhood, rotate-xor", "robinhood", "rotate-xor", s, 113.375))
	if err != nil {
		return findings.Judgement{}, err
	}
	var squares [][]findings.TableResult
	for _, q := range simplehashSquares {
		s := relations(l, "recovery", relationsFor(q.partitions))
		square, err := findings.RaceTables(l, report.Whole(q.partitions)+" partitions, the table alone",
			smgrTable("chained, hash_bytes", "chained", "pg", s, q.seconds[0]),
			smgrTable("chained, trivial", "chained", "trivial", s, q.seconds[1]),
			smgrTable("robinhood, hash_bytes", "robinhood", "pg", s, q.seconds[2]),
			smgrTable("robinhood, trivial", "robinhood", "trivial", s, q.seconds[3]))
		if err != nil {
			return findings.Judgement{}, err
		}
		squares = append(squares, square)
	}
	system, err := recoveryCase(l)
	if err != nil {
		return findings.Judgement{}, err
	}
	return judgeSimplehash(alone, squares, system), nil
}

func judgeSimplehash(alone []findings.TableResult, squares [][]findings.TableResult, system []measure.Timing) findings.Judgement {
	chained, robinhood, cheaper := alone[0].Timing, alone[1].Timing, alone[2].Timing
	verdict := findings.AllOf(findings.Beats(robinhood, chained), findings.Beats(cheaper, robinhood))
	var overChained []float64
	for _, q := range squares {
		for _, other := range q[:3] {
			verdict = findings.AllOf(verdict, findings.Beats(q[3].Timing, other.Timing))
		}
		overChained = append(overChained, findings.Speedup(q[3].Timing, q[1].Timing))
	}
	return findings.Judgement{Verdict: verdict, Reason: fmt.Sprintf("Alone, robinhood is %.2f times as fast as chained with hash_bytes, and %.2f times "+
		"with the cheaper hash; through smgr and the pool, %.2f and %.2f (published: 1.06 and 1.10). "+
		"When both have the trivial hash it is %.2f times as fast (published: 1.06).",
		findings.Speedup(robinhood, chained), findings.Speedup(cheaper, chained),
		findings.Speedup(system[1], system[0]), findings.Speedup(system[2], system[0]), measure.GeoMean(overChained...))}
}
