package smgr

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// madeUp returns steady results, all with an average chain of 0.5.
func madeUp(ns ...float64) (results []result) {
	for _, n := range ns {
		results = append(results, result{findingstest.Steady(n), shape{Size: 200, Members: 100, TotalChain: 50}})
	}
	return results
}

func TestHashFunctions(t *testing.T) { findingstest.Smoke(t, hashFunctions) }

func TestTrivialHashMatchesPostgreSQLsOwnTable(t *testing.T) {
	assert.Contains(t, findingstest.Smoke(t, trivialHash).Reason, "with 32768 buckets and a longest chain of 1900")
}

func TestSimplehashShowsEveryCellOfTheThread(t *testing.T) {
	published := map[string]float64{}
	for _, row := range findingstest.Smoke(t, simplehashVsDynahash).Rows {
		if row.Case == "1,500 partitions, the table alone" && row.Published.Value != 0 {
			published[row.Name] = row.Published.Value
		}
	}
	assert.Equal(t, map[string]float64{
		"dynahash, hash_bytes": 3.18, "dynahash, trivial": 2.97, "simplehash, rotate-xor": 3.03, "simplehash, trivial": 2.79,
	}, published)
}

func TestReferenceTablesNoticeAWrongSlot(t *testing.T) {
	s := relations(&findings.Lab{}, "recovery", 100)
	s.Parts[0][7].Slot++
	for _, d := range simplehashDesigns[:ChainedBytes] {
		table, err := d.build(t.Context(), s)
		require.NoError(t, err)
		_, err = table.Run(8)
		assert.ErrorIs(t, err, errWrongSlot, d.name)
	}
}

func TestSimplehashVerdict(t *testing.T) {
	system := slices.Repeat([]measure.Timing{findingstest.Steady(100)}, 3)
	// The last five are ours, which do not count.
	good := madeUp(30, 20, 25, 22, 10, 1, 2, 3, 4, 5)
	with := func(contestant int, ns float64) []result {
		changed := slices.Clone(good)
		changed[contestant].Timing = findingstest.Steady(ns)
		return changed
	}
	judge := func(first, square []result) report.Verdict {
		return judgeSimplehash(first, [][]result{good, square}, system).Verdict()
	}
	assert.Equal(t, report.Reproduced, judge(good, good))
	assert.Equal(t, report.Inconclusive, judge(with(SimplehashBytes, 30), good))
	assert.Equal(t, report.NotReproduced, judge(with(SimplehashBytes, 35), good))
	assert.Equal(t, report.NotReproduced, judge(with(SimplehashRotateXor, 28), good))
	for name, square := range map[string][]result{
		"dynahash wins under hash_bytes":       with(SimplehashBytes, 35),
		"dynahash beats the patch":             with(SimplehashRotateXor, 35),
		"dynahash wins under the trivial hash": with(DynahashTrivial, 8),
		"the trivial hash slows dynahash":      with(DynahashTrivial, 35),
		"the trivial hash slows simplehash":    with(SimplehashRotateXor, 8),
	} {
		assert.Equal(t, report.NotReproduced, judge(good, square), name)
	}
}

func TestHashFunctionsVerdict(t *testing.T) {
	assert.Equal(t, report.Reproduced, judgeHashFunctions(madeUp(20, 10, 12, 13, 25)).Verdict())
	assert.Equal(t, report.NotReproduced, judgeHashFunctions(madeUp(20, 10, 22, 13, 25)).Verdict())
	assert.Equal(t, report.Inconclusive, judgeHashFunctions(madeUp(20, 10, 20, 13, 25)).Verdict())
	assert.Equal(t, report.NotReproduced, judgeHashFunctions(madeUp(20, 10, 12, 13, 15)).Verdict(), "combine is not the slowest")
	longChains := madeUp(20, 10, 12, 13, 25)
	longChains[1].TotalChain = 90
	assert.Equal(t, report.NotReproduced, judgeHashFunctions(longChains).Verdict())
}

func TestTrivialHashVerdict(t *testing.T) {
	many := madeUp(12, 10, 900, 15)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(madeUp(12, 10, 7, 8), many).Verdict(), "the chains are no shorter")
	many[2].TotalChain = 95_000
	assert.Equal(t, report.Reproduced, judgeTrivialHash(madeUp(12, 10, 7, 8), many).Verdict())
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(madeUp(12, 10, 11, 8), many).Verdict())
	many[2].Timing = findingstest.Steady(5)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(madeUp(12, 10, 7, 8), many).Verdict(), "no collapse")
}

func TestFillFactorHasTheThreadsSizes(t *testing.T) {
	var sameSize []string
	rows := findingstest.Smoke(t, fillFactor).Rows
	for pair := range slices.Chunk(rows[:2*len(fillCases)], 2) {
		if pair[0].Counts[0] == pair[1].Counts[0] { // the load
			sameSize = append(sameSize, strings.Fields(pair[0].Case)[0])
		}
	}
	assert.Equal(t, []string{"300", "500", "600", "700", "1,000"}, sameSize)
}

func TestFillFactorVerdict(t *testing.T) {
	pair := func(tight, loose float64, growth int64) fillPair {
		p := fillPair{madeUp(tight)[0], madeUp(loose)[0]}
		p.loose.Size *= growth
		return p
	}
	gain, loss, equal := pair(20, 10, 2), pair(10, 30, 2), pair(10, 10, 1)
	judge := func(churn fillPair, early int, reads ...fillPair) report.Verdict {
		return judgeFillFactor(reads, churn, growthCount{8, early}).Verdict()
	}
	assert.Equal(t, report.Reproduced, judge(gain, 1, gain, equal))
	assert.Equal(t, report.NotReproduced, judge(gain, 1, gain, loss), "the best size does not decide")
	assert.Equal(t, report.Inconclusive, judge(gain, 1, gain, pair(10, 14, 1)), "equal tables differ by more")
	assert.Equal(t, report.NotReproduced, judge(loss, 1, gain, equal))
	assert.Equal(t, report.NotReproduced, judge(gain, 0, gain, equal))
}
