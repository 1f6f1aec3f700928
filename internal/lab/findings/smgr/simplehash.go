package smgr

import (
	"context"
	"fmt"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/pgtables"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
)

var simplehashVsDynahash = findings.Claim{
	ID:       "simplehash-vs-dynahash",
	Source:   thread,
	Headline: "Open addressing beats chaining, and more so with a cheaper hash.",
	Text: "Open addressing beats chaining for 2,032 relation keys. Recovery took 124.49 s with dynahash, " +
		"117.685 s with simplehash, and 113.375 s with the patch's cheaper hash, rotate-xor, too. At 1,500, 3,200 " +
		"and 3,500 partitions simplehash won with a complex hash and with the trivial one, and the trivial hash " +
		"helped both tables. Neither table takes a lock.",
	Rule: "The rows named dynahash and simplehash are tables laid out and called as PostgreSQL's are. At 1,000 " +
		"partitions simplehash must beat dynahash under hash_bytes, and rotate-xor must beat hash_bytes. At each " +
		"other size simplehash must beat dynahash with either complex hash and with the trivial one, and the " +
		"trivial hash must help both. The rows of chained and robinhood, which are the same algorithms in " +
		"plain Go, and the replay through smgr and the pool, do not count.",
	Solo: true,
	Run:  testSimplehash,
}

// The contestants, as indexes of what [Contestants] returns.
const (
	DynahashBytes = iota
	DynahashTrivial
	SimplehashBytes
	SimplehashRotateXor
	SimplehashTrivial
	ChainedBytes
	ChainedTrivial
	RobinhoodBytes
	RobinhoodRotateXor
	RobinhoodTrivial
	contestants
)

var simplehashDesigns = [contestants]design{
	DynahashBytes:       dynahash("dynahash, hash_bytes", pgtables.Blobs[key]()),
	DynahashTrivial:     dynahash("dynahash, trivial", pgtables.RelNode()),
	SimplehashBytes:     simplehash("simplehash, hash_bytes", hashfn.PG[key], hashBytesHits),
	SimplehashRotateXor: simplehash("simplehash, rotate-xor", threadhash.RotateXor[key], rotateXorHits),
	SimplehashTrivial:   simplehash("simplehash, trivial", hashfn.RelNode, trivialHits),
	ChainedBytes:        strategy("chained, hash_bytes", "chained", "pg", 0),
	ChainedTrivial:      strategy("chained, trivial", "chained", "trivial", 0),
	RobinhoodBytes:      strategy("robinhood, hash_bytes", "robinhood", "pg", 0),
	RobinhoodRotateXor:  strategy("robinhood, rotate-xor", "robinhood", "rotate-xor", 0),
	RobinhoodTrivial:    strategy("robinhood, trivial", "robinhood", "trivial", 0),
}

// Contestants returns the tables of simplehash-vs-dynahash, on a script of hits.
func Contestants(ctx context.Context, s *Script) (list []measure.Contestant, _ error) {
	for _, d := range simplehashDesigns {
		t, err := d.build(ctx, s)
		if err != nil {
			return nil, err
		}
		list = append(list, t.Contestant)
	}
	return list, nil
}

// simplehashCases has the thread's seconds: those of the patch's author, then
// the reviewer's two-by-two tables. Those name no complex hash, but they tested
// the patch, so simplehash had rotate-xor.
var simplehashCases = []struct {
	partitions int
	seconds    [contestants]float64
}{
	{1000, [contestants]float64{DynahashBytes: 124.49, SimplehashBytes: 117.685, SimplehashRotateXor: 113.375}},
	{1500, [contestants]float64{DynahashBytes: 3.18, DynahashTrivial: 2.97, SimplehashRotateXor: 3.03, SimplehashTrivial: 2.79}},
	{3200, [contestants]float64{DynahashBytes: 3.64, DynahashTrivial: 3.46, SimplehashRotateXor: 3.47, SimplehashTrivial: 3.25}},
	{3500, [contestants]float64{DynahashBytes: 3.73, DynahashTrivial: 3.54, SimplehashRotateXor: 3.58, SimplehashTrivial: 3.34}},
}

func testSimplehash(l *findings.Lab) (findings.Judgement, error) {
	var races [][]result
	for _, c := range simplehashCases {
		designs := simplehashDesigns
		for i := range designs {
			designs[i].seconds = c.seconds[i]
		}
		s := relations(l, "recovery", relationsFor(c.partitions))
		results, err := race(l, report.Whole(c.partitions)+" partitions, the table alone", s, designs[:]...)
		if err != nil {
			return findings.Judgement{}, err
		}
		races = append(races, results)
	}
	system, err := recoveryCase(l)
	if err != nil {
		return findings.Judgement{}, err
	}
	return judgeSimplehash(races[0], races[1:], system), nil
}

func judgeSimplehash(first []result, others [][]result, system []measure.Timing) findings.Judgement {
	// inOtherSizes judges a statement at the size where it holds least.
	inOtherSizes := func(claim, quantity string, published float64, winner, loser int) report.Part {
		s := findings.State("At 1,500 to 3,500 partitions "+claim, quantity+", at the least", published)
		var sizes []report.Part
		for _, q := range others {
			sizes = append(sizes, s.Beats(q[winner].Timing, q[loser].Timing))
		}
		return findings.Weakest(sizes...)
	}
	const overDynahash, overComplex = "simplehash's speed over dynahash's", "the trivial hash's speed over the complex one's"
	return findings.Judgement{
		Parts: []report.Part{
			findings.State("At 1,000 partitions simplehash beats dynahash, both with hash_bytes.", overDynahash, 1.06).
				Beats(first[SimplehashBytes].Timing, first[DynahashBytes].Timing),
			findings.State("There rotate-xor makes simplehash faster still.", "rotate-xor's speed over hash_bytes's", 1.04).
				Beats(first[SimplehashRotateXor].Timing, first[SimplehashBytes].Timing),
			inOtherSizes("simplehash wins with hash_bytes.", overDynahash, 0, SimplehashBytes, DynahashBytes),
			inOtherSizes("it wins with rotate-xor.", overDynahash, 1.04, SimplehashRotateXor, DynahashBytes),
			inOtherSizes("it wins when both have the trivial hash.", overDynahash, 1.06, SimplehashTrivial, DynahashTrivial),
			inOtherSizes("the trivial hash helps dynahash.", overComplex, 1.05, DynahashTrivial, DynahashBytes),
			inOtherSizes("the trivial hash helps simplehash.", overComplex, 1.07, SimplehashTrivial, SimplehashRotateXor),
		},
		Reason: fmt.Sprintf("At 1,000 partitions robinhood is %.2f times as fast as chained, and %.2f times with rotate-xor; "+
			"through smgr and the pool, %.2f and %.2f times (published, for all of recovery: 1.06 and 1.10).",
			speedup(first[RobinhoodBytes], first[ChainedBytes]), speedup(first[RobinhoodRotateXor], first[ChainedBytes]),
			findings.Speedup(system[1], system[0]), findings.Speedup(system[2], system[0])),
	}
}
