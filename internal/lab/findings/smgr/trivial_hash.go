package smgr

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
)

var trivialHash = findings.Claim{
	ID:     "trivial-hash",
	Source: thread,
	Text: "The unmixed relation number is the fastest hash in one database, and collapses in many. The first was " +
		"measured, at 2.79 s against 3.03 s. The second was argued, since catalogs have the same numbers in every " +
		"database, and so was a cure: to xor in a multiple of the database.",
	Rule: "Reproduced if the trivial hash beats rotate-xor and rel-db in one database, rel-db beats it in twenty, " +
		"and there the cure makes its average chain at least ten times shorter.",
	Run: func(l *findings.Lab) (findings.Judgement, error) {
		race := func(name string, s *relationScript, mixed, trivial float64) ([]findings.TableResult, error) {
			return findings.RaceTables(l, name,
				smgrTable("rotate-xor", "robinhood", "rotate-xor", s, mixed),
				smgrTable("rel-db", "robinhood", "rel-db", s, 0),
				smgrTable("trivial", "robinhood", "trivial", s, trivial),
				smgrTable("trivial-db", "robinhood", "trivial-db", s, 0))
		}
		one, err := race("one database, 1,500 partitions", relations(l, "recovery", relationsFor(1500)), 3.03, 2.79)
		if err != nil {
			return findings.Judgement{}, err
		}
		many, err := race("20 databases of 100 relations", relations(l, "databases", 2000), 0, 0)
		if err != nil {
			return findings.Judgement{}, err
		}
		return judgeTrivialHash(one, many), nil
	},
}

func judgeTrivialHash(one, many []findings.TableResult) findings.Judgement {
	const rotateXor, relDB, trivial, cured = 0, 1, 2, 3
	return findings.Judgement{
		Verdict: findings.AllOf(
			findings.Beats(one[trivial].Timing, one[rotateXor].Timing),
			findings.Beats(one[trivial].Timing, one[relDB].Timing),
			findings.Beats(many[relDB].Timing, many[trivial].Timing),
			findings.Holds(10*many[cured].AverageChain() <= many[trivial].AverageChain()),
		),
		Reason: fmt.Sprintf("In one database the trivial hash is %.2f times as fast as rel-db. In twenty it is %.0f times slower, "+
			"with %d buckets and a longest chain of %d (PostgreSQL's own table: 32768 and 1900). "+
			"The cure takes the average chain from %.0f to %.1f.",
			findings.Speedup(one[trivial].Timing, one[relDB].Timing), findings.Speedup(many[relDB].Timing, many[trivial].Timing),
			many[trivial].Size, many[trivial].MaxChain, many[trivial].AverageChain(), many[cured].AverageChain()),
	}
}
