// Package conformance checks that a [mapping.Mapper] keeps the rules of package
// mapping. Call [Run] from a test, once for each key type that matters to you:
//
//	func TestConformance(t *testing.T) {
//		conformance.Run(t, conformance.Config[mapping.Tag]{
//			New: func(capacity int, hash func(mapping.Tag) uint64) (mapping.Mapper[mapping.Tag], error) {
//				return mytable.New(capacity, hash)
//			},
//		})
//	}
//
// # What is checked
//
// There is a subtest for each rule, one for [mapping.LookupBatch] and
// [mapping.StatsOf], and one of random operations. Every answer is compared
// with a model, which is a plain map. A failure prints the seed, and a random
// sequence is first cut down to the few operations that matter.
//
// The suite makes its own keys: zero, the limits of each field, keys one bit
// apart, runs and random values, all with junk in their padding. Most checks run
// under the mapper's default hash, a good one and several degenerate ones. A
// mapper may refuse keys (rule 3), ignore the hash and give no statistics.
// Config.StableIteration asks for one check beyond the rules.
//
// # Concurrency
//
// Every mapper is read by several goroutines at once (rule 5). A
// [mapping.Shared] one is also written by them, and the history is checked for
// linearizability (rule 6). Run the suite under the race detector too: a stray
// write seldom changes an answer. A panic fails the check that caused it; a
// check that hangs fails after 30 seconds and ends the run.
//
// # What is not
//
// The suite sees one key type, so it cannot see a constructor refuse others
// (rule 1). It knows a mapper's memory (rule 7) only from its statistics.
package conformance
