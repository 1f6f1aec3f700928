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
		"with rotate-xor, and 117.685 s with hash_bytes.",
	Rule: "Reproduced if the five average chains lie within 0.2 of each other, and each of the three hashes that " +
		"the thread found faster than hash_bytes beats it.",
	Run: func(l *findings.Lab) (findings.Judgement, error) {
		s := relations(l, "recovery", relationsFor(1000))
		results, err := findings.RaceTables(l, "robinhood, 1,000 partitions",
			smgrTable("hash_bytes", "robinhood", "pg", s, 117.685),
			smgrTable("rel-db", "robinhood", "rel-db", s, 112.685),
			smgrTable("rotate-xor", "robinhood", "rotate-xor", s, 113.375),
			smgrTable("mul-rotate", "robinhood", "mul-rotate", s, 113.795),
			smgrTable("combine", "robinhood", "combine", s, 119.355))
		if err != nil {
			return findings.Judgement{}, err
		}
		return judgeHashFunctions(results), nil
	},
}

func judgeHashFunctions(results []findings.TableResult) findings.Judgement {
	var chains, gains []float64
	for _, r := range results {
		chains, gains = append(chains, r.AverageChain()), append(gains, findings.Speedup(r.Timing, results[0].Timing))
	}
	verdict := findings.Holds(slices.Max(chains)-slices.Min(chains) <= 0.2)
	for _, cheaper := range results[1:4] {
		verdict = findings.AllOf(verdict, findings.Beats(cheaper.Timing, results[0].Timing))
	}
	return findings.Judgement{Verdict: verdict, Reason: fmt.Sprintf("Average chains run from %.2f to %.2f. Against hash_bytes, rel-db is %.2f times "+
		"as fast, rotate-xor %.2f, mul-rotate %.2f, and combine, which the thread found slowest, %.2f.",
		slices.Min(chains), slices.Max(chains), gains[1], gains[2], gains[3], gains[4])}
}
