package findings

import "fmt"

var trivialHash = Claim{
	ID:     "trivial-hash",
	Source: simplehashThread,
	Text: "The unmixed relation number is the fastest hash in one database, and collapses in many. The first was " +
		"measured, at 2.79 s against 3.03 s. The second was argued, since catalogs have the same numbers in every " +
		"database, and so was a cure: to xor in a multiple of the database.",
	Rule: "Reproduced if the trivial hash beats rotate-xor and rel-db in one database, rel-db beats it in twenty, " +
		"and there the cure makes its average chain at least ten times shorter.",
	test: func(l *lab) (judgement, error) {
		race := func(name string, s *relationScript, mixed, trivial float64) ([]tableResult, error) {
			return raceTables(l, name,
				smgrTable("rotate-xor", "robinhood", "rotate-xor", s, mixed),
				smgrTable("rel-db", "robinhood", "rel-db", s, 0),
				smgrTable("trivial", "robinhood", "trivial", s, trivial),
				smgrTable("trivial-db", "robinhood", "trivial-db", s, 0))
		}
		one, err := race("one database, 1,500 partitions", l.relations("recovery", relationsFor(1500)), 3.03, 2.79)
		if err != nil {
			return judgement{}, err
		}
		many, err := race("20 databases of 100 relations", l.relations("databases", 2000), 0, 0)
		if err != nil {
			return judgement{}, err
		}
		return judgeTrivialHash(one, many), nil
	},
}

func judgeTrivialHash(one, many []tableResult) judgement {
	const rotateXor, relDB, trivial, cured = 0, 1, 2, 3
	return judgement{
		allOf(
			beats(one[trivial].Timing, one[rotateXor].Timing),
			beats(one[trivial].Timing, one[relDB].Timing),
			beats(many[relDB].Timing, many[trivial].Timing),
			holds(10*many[cured].averageChain() <= many[trivial].averageChain()),
		),
		fmt.Sprintf("In one database the trivial hash is %.2f times as fast as rel-db. In twenty it is %.0f times slower, "+
			"with %d buckets and a longest chain of %d (PostgreSQL's own table: 32768 and 1900). "+
			"The cure takes the average chain from %.0f to %.1f.",
			speedup(one[trivial].Timing, one[relDB].Timing), speedup(many[relDB].Timing, many[trivial].Timing),
			many[trivial].Size, many[trivial].MaxChain, many[trivial].averageChain(), many[cured].averageChain()),
	}
}
