package findings

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

var simplehashVsDynahash = Claim{
	ID:     "simplehash-vs-dynahash",
	Source: simplehashThread,
	Text: "Open addressing beats chaining for 2,032 relation keys. Recovery took 124.49 s with dynahash, " +
		"117.685 s with simplehash, and 113.375 s with a cheaper hash too. The trivial hash helps either " +
		"table, and simplehash with it is fastest of all. Neither table takes a lock.",
	Rule: "Reproduced if, with the tables alone, robinhood beats chained under hash_bytes and the cheaper hash " +
		"beats both, and in every two-by-two table robinhood with the trivial hash beats the other three. " +
		"The replay through smgr and the pool shows how much of that a whole system sees.",
	test: testSimplehash,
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

func testSimplehash(l *lab) (judgement, error) {
	s := l.relations("recovery", relationsFor(1000))
	alone, err := raceTables(l, "1,000 partitions, the table alone",
		smgrTable("chained, hash_bytes", "chained", "pg", s, 124.49),
		smgrTable("robinhood, hash_bytes", "robinhood", "pg", s, 117.685),
		smgrTable("robinhood, rotate-xor", "robinhood", "rotate-xor", s, 113.375))
	if err != nil {
		return judgement{}, err
	}
	var squares [][]tableResult
	for _, q := range simplehashSquares {
		s := l.relations("recovery", relationsFor(q.partitions))
		square, err := raceTables(l, report.Whole(q.partitions)+" partitions, the table alone",
			smgrTable("chained, hash_bytes", "chained", "pg", s, q.seconds[0]),
			smgrTable("chained, trivial", "chained", "trivial", s, q.seconds[1]),
			smgrTable("robinhood, hash_bytes", "robinhood", "pg", s, q.seconds[2]),
			smgrTable("robinhood, trivial", "robinhood", "trivial", s, q.seconds[3]))
		if err != nil {
			return judgement{}, err
		}
		squares = append(squares, square)
	}
	system, err := recoveryCase(l)
	if err != nil {
		return judgement{}, err
	}
	return judgeSimplehash(alone, squares, system), nil
}

func judgeSimplehash(alone []tableResult, squares [][]tableResult, system []measure.Timing) judgement {
	chained, robinhood, cheaper := alone[0].Timing, alone[1].Timing, alone[2].Timing
	verdict := allOf(beats(robinhood, chained), beats(cheaper, robinhood))
	var overChained []float64
	for _, q := range squares {
		for _, other := range q[:3] {
			verdict = allOf(verdict, beats(q[3].Timing, other.Timing))
		}
		overChained = append(overChained, speedup(q[3].Timing, q[1].Timing))
	}
	return judgement{verdict, fmt.Sprintf("Alone, robinhood is %.2f times as fast as chained with hash_bytes, and %.2f times "+
		"with the cheaper hash; through smgr and the pool, %.2f and %.2f (published: 1.06 and 1.10). "+
		"When both have the trivial hash it is %.2f times as fast (published: 1.06).",
		speedup(robinhood, chained), speedup(cheaper, chained),
		speedup(system[1], system[0]), speedup(system[2], system[0]), measure.GeoMean(overChained...))}
}
