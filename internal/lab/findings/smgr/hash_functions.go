package smgr

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
)

var hashFunctions = findings.Claim{
	ID:       "hash-functions",
	Source:   thread,
	Headline: "Chains hardly differ, so the cheaper hash wins.",
	Text: "Chains hardly differ between hashes that mix, so the cheaper hash wins. With 2,032 keys in 4,096 buckets " +
		"the average chain was 0.44 to 0.51 for all five; recovery took 112.685 s with the cheapest, 113.375 s " +
		"with rotate-xor, 117.685 s with hash_bytes, and 119.355 s with hash_combine.",
	Rule: "The table is laid out as PostgreSQL's simplehash is, with each hash compiled in. The five average chains " +
		"must lie within 0.2 of each other, the three hashes that the thread found faster than hash_bytes must beat " +
		"it, and combine, which it found slower, must lose to it. The rows of robinhood, which calls its hash " +
		"through a pointer, do not count.",
	Solo: true,
	Run:  testHashFunctions,
}

func testHashFunctions(l *findings.Lab) (findings.Judgement, error) {
	s := relations(l, "recovery", relationsFor(1000))
	reference, err := raceCopies(l, "simplehash, 1,000 partitions", s,
		simplehash("hash_bytes", hashfn.PG[key], hashBytesHits).published(117.685),
		simplehash("rel-db", threadhash.RelDB[key], relDBHits).published(112.685),
		simplehash("rotate-xor", threadhash.RotateXor[key], rotateXorHits).published(113.375),
		simplehash("mul-rotate", threadhash.MulRotate[key], mulRotateHits).published(113.795),
		simplehash("combine", threadhash.Combine[key], combineHits).published(119.355))
	if err != nil {
		return findings.Judgement{}, err
	}
	_, err = race(l, "robinhood, 1,000 partitions", s, strategy("hash_bytes", "robinhood", "pg", 0),
		hashed("rel-db"), hashed("rotate-xor"), hashed("mul-rotate"), hashed("combine"))
	return judgeHashFunctions(reference), err
}

func judgeHashFunctions(results []result) findings.Judgement {
	const hashBytes, relDB, rotateXor, mulRotate, combine = 0, 1, 2, 3, 4
	var chains []float64
	for _, r := range results {
		chains = append(chains, r.averageChain())
	}
	spread := slices.Max(chains) - slices.Min(chains)
	cheaper := func(name string, published float64, hash int) report.Part {
		return findings.State(name+" beats hash_bytes.", name+"'s speed over hash_bytes's", published).
			Beats(results[hash].Timing, results[hashBytes].Timing)
	}
	return findings.Judgement{
		Parts: []report.Part{
			cheaper("rel-db", 1.04, relDB), cheaper("rotate-xor", 1.04, rotateXor), cheaper("mul-rotate", 1.03, mulRotate),
			findings.State("combine loses to hash_bytes.", "hash_bytes's speed over combine's", 1.01).
				Beats(results[hashBytes].Timing, results[combine].Timing),
			findings.State("Chains hardly differ.", "the longest average chain less the shortest", 0.07).Counted(spread, spread <= 0.2),
		},
		Reason: fmt.Sprintf("Average chains run from %.2f to %.2f. The thread's gap between combine and hash_bytes is "+
			"less than the 4%% by which its equal tables differed.", slices.Min(chains), slices.Max(chains)),
	}
}
