package smgr

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/report"
)

var trivialHash = findings.Claim{
	ID:       "trivial-hash",
	Source:   thread,
	Headline: "The unmixed relation number wins in one database, and collapses in many.",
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
	collapsed, shortened := many[trivial].averageChain(), many[cured].averageChain()
	return findings.Judgement{
		Parts: []report.Part{
			findings.State("In one database the trivial hash beats rotate-xor.", "the trivial hash's speed over rotate-xor's", 1.09).
				Beats(one[trivial].Timing, one[rotateXor].Timing),
			findings.State("It beats rel-db, the cheapest hash that mixes, too.", "the trivial hash's speed over rel-db's", 0).
				Beats(one[trivial].Timing, one[relDB].Timing),
			findings.State("In twenty databases it collapses.", "rel-db's speed over the trivial hash's", 0).
				Beats(many[relDB].Timing, many[trivial].Timing),
			findings.State("A multiple of the database cures its chains.", "the average chain with the cure", 0).
				Counted(shortened, 10*shortened <= collapsed),
		},
		Reason: fmt.Sprintf("In twenty databases the trivial hash has an average chain of %.0f, "+
			"with %d buckets and a longest chain of %d (PostgreSQL's own table: 32768 and 1900).",
			collapsed, many[trivial].Size, many[trivial].MaxChain),
	}
}
