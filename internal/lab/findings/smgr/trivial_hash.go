package smgr

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
)

var trivialHash = findings.Claim{
	ID:     "trivial-hash",
	Source: thread,
	Text: "The unmixed relation number is the fastest hash in one database, and collapses in many. The first was " +
		"measured, at 2.79 s against 3.03 s with the patch's rotate-xor. The second was argued, since catalogs have " +
		"the same numbers in every database, and so was a cure: to xor in a multiple of the database.",
	Rule: "Reproduced if the trivial hash beats rotate-xor and rel-db in one database, rel-db beats it in twenty, " +
		"and there the cure makes its average chain at least ten times shorter.",
	Solo: true,
	Run: func(l *findings.Lab) (findings.Judgement, error) {
		one, err := race(l, "one database, 1,500 partitions", relations(l, "recovery", relationsFor(1500)),
			hashed("rotate-xor").published(3.03), hashed("rel-db"), hashed("trivial").published(2.79), hashed("trivial-db"))
		if err != nil {
			return findings.Judgement{}, err
		}
		many, err := race(l, "20 databases of 100 relations", relations(l, "databases", 2000),
			hashed("rotate-xor"), hashed("rel-db"), hashed("trivial"), hashed("trivial-db"))
		if err != nil {
			return findings.Judgement{}, err
		}
		return judgeTrivialHash(one, many), nil
	},
}

func judgeTrivialHash(one, many []result) findings.Judgement {
	const rotateXor, relDB, trivial, cured = 0, 1, 2, 3
	return findings.Judgement{
		Verdict: findings.AllOf(
			beats(one[trivial], one[rotateXor]),
			beats(one[trivial], one[relDB]),
			beats(many[relDB], many[trivial]),
			findings.Holds(10*many[cured].averageChain() <= many[trivial].averageChain()),
		),
		Reason: fmt.Sprintf("In one database the trivial hash is %.2f times as fast as rel-db. In twenty it is %.0f times slower, "+
			"with %d buckets and a longest chain of %d (PostgreSQL's own table: 32768 and 1900). "+
			"The cure takes the average chain from %.0f to %.1f.",
			speedup(one[trivial], one[relDB]), speedup(many[relDB], many[trivial]),
			many[trivial].Size, many[trivial].MaxChain, many[trivial].averageChain(), many[cured].averageChain()),
	}
}
