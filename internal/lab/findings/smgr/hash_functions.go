package smgr

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/findings"
)

var hashFunctions = findings.Claim{
	ID:     "hash-functions",
	Source: thread,
	Text: "Chains hardly differ between sound hashes, so the cheaper hash wins. With 2,032 keys in 4,096 buckets " +
		"the average chain was 0.44 to 0.51 for all five; recovery took 112.685 s with the cheapest, 113.375 s " +
		"with rotate-xor, 117.685 s with hash_bytes, and 119.355 s with hash_combine.",
	Rule: "Reproduced if the five average chains lie within 0.2 of each other, the three hashes that the thread " +
		"found faster than hash_bytes beat it, and combine, which it found slower, loses to it.",
	Solo: true,
	Run: func(l *findings.Lab) (findings.Judgement, error) {
		results, err := race(l, "robinhood, 1,000 partitions", relations(l, "recovery", relationsFor(1000)),
			strategy("hash_bytes", "robinhood", "pg", 0).published(117.685),
			hashed("rel-db").published(112.685),
			hashed("rotate-xor").published(113.375),
			hashed("mul-rotate").published(113.795),
			hashed("combine").published(119.355))
		if err != nil {
			return findings.Judgement{}, err
		}
		return judgeHashFunctions(results), nil
	},
}

func judgeHashFunctions(results []result) findings.Judgement {
	const hashBytes, relDB, rotateXor, mulRotate, combine = 0, 1, 2, 3, 4
	var chains, gains []float64
	for _, r := range results {
		chains, gains = append(chains, r.averageChain()), append(gains, speedup(r, results[hashBytes]))
	}
	verdict := findings.AllOf(findings.Holds(slices.Max(chains)-slices.Min(chains) <= 0.2), beats(results[hashBytes], results[combine]))
	for _, cheaper := range results[relDB:combine] {
		verdict = findings.AllOf(verdict, beats(cheaper, results[hashBytes]))
	}
	return findings.Judgement{Verdict: verdict, Reason: fmt.Sprintf("Average chains run from %.2f to %.2f. Against hash_bytes, "+
		"rel-db is %.2f times as fast (published: 1.04), rotate-xor %.2f (1.04), mul-rotate %.2f (1.03), and combine, "+
		"which the thread found slowest, %.2f (0.99).",
		slices.Min(chains), slices.Max(chains), gains[relDB], gains[rotateXor], gains[mulRotate], gains[combine])}
}
