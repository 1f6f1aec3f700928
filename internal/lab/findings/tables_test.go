package findings

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
)

// madeUp returns steady results, all with an average chain of 0.5.
func madeUp(ns ...float64) (results []tableResult) {
	for _, n := range ns {
		results = append(results, tableResult{steady(n), mapping.Stats{Size: 200, Members: 100, TotalChain: 50}})
	}
	return results
}

func TestTableFindingsRun(t *testing.T) {
	for _, c := range []Claim{simplehashVsDynahash, hashFunctions, trivialHash, fillFactor, bankSize} {
		t.Run(c.ID, func(t *testing.T) { smoke(t, c) })
	}
}

func TestTrivialHashMatchesPostgreSQLsOwnTable(t *testing.T) {
	assert.Contains(t, smoke(t, trivialHash).Reason, "with 32768 buckets and a longest chain of 1900")
}

func TestSimplehashVerdict(t *testing.T) {
	system := []measure.Timing{steady(100), steady(100), steady(100)}
	judge := func(alone, square []tableResult) report.Verdict {
		return judgeSimplehash(alone, [][]tableResult{madeUp(30, 20, 25, 10), square}, system).verdict
	}
	assert.Equal(t, report.Reproduced, judge(madeUp(30, 20, 15), madeUp(30, 20, 25, 10)))
	assert.Equal(t, report.NotReproduced, judge(madeUp(20, 30, 15), madeUp(30, 20, 25, 10)))
	assert.Equal(t, report.NotReproduced, judge(madeUp(30, 20, 25), madeUp(30, 20, 25, 10)))
	assert.Equal(t, report.NotReproduced, judge(madeUp(30, 20, 15), madeUp(30, 8, 25, 10)))
	assert.Equal(t, report.Inconclusive, judge(madeUp(30, 30, 15), madeUp(30, 20, 25, 10)))
}

func TestHashFunctionsVerdict(t *testing.T) {
	assert.Equal(t, report.Reproduced, judgeHashFunctions(madeUp(20, 10, 12, 13, 25)).verdict)
	assert.Equal(t, report.NotReproduced, judgeHashFunctions(madeUp(20, 10, 22, 13, 25)).verdict)
	assert.Equal(t, report.Inconclusive, judgeHashFunctions(madeUp(20, 10, 20, 13, 25)).verdict)
	longChains := madeUp(20, 10, 12, 13, 25)
	longChains[1].TotalChain = 90
	assert.Equal(t, report.NotReproduced, judgeHashFunctions(longChains).verdict)
}

func TestTrivialHashVerdict(t *testing.T) {
	many := madeUp(12, 10, 900, 15)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(madeUp(12, 10, 7, 8), many).verdict, "the chains are no shorter")
	many[2].TotalChain = 95_000
	assert.Equal(t, report.Reproduced, judgeTrivialHash(madeUp(12, 10, 7, 8), many).verdict)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(madeUp(12, 10, 11, 8), many).verdict)
	many[2].Timing = steady(5)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(madeUp(12, 10, 7, 8), many).verdict, "no collapse")
}

func TestFillFactorVerdict(t *testing.T) {
	often := growthCount{doublings: 8, early: 5}
	assert.Equal(t, report.Reproduced, judgeFillFactor(madeUp(20, 10), madeUp(50, 20), often).verdict)
	assert.Equal(t, report.Inconclusive, judgeFillFactor(madeUp(10, 10), madeUp(50, 20), often).verdict)
	assert.Equal(t, report.NotReproduced, judgeFillFactor(madeUp(20, 10), madeUp(20, 50), often).verdict)
	assert.Equal(t, report.NotReproduced, judgeFillFactor(madeUp(20, 10), madeUp(50, 20), growthCount{doublings: 8, early: 2}).verdict)
}

func TestBankSizeVerdict(t *testing.T) {
	curve := func(hashed float64) bankCurve {
		return bankCurve{madeUp(hashed)[0], madeUp(9, 10, 10, 15, 17, 30, 60), madeUp(8, 8, 8, 8, 9, 10, 12)}
	}
	j := judgeBankSize(curve(13), curve(9.5))
	assert.Equal(t, report.Reproduced, j.verdict)
	assert.Contains(t, j.reason, "scalar scan from 32 slots (published: from 32), and the vector scan at no size tried")
	assert.Contains(t, j.reason, "scalar scan from 8 slots, and the vector scan from 128 slots")
	assert.Equal(t, report.NotReproduced, judgeBankSize(curve(7), curve(13)).verdict)
	assert.Equal(t, report.NotReproduced, judgeBankSize(curve(20), curve(13)).verdict)
	assert.Equal(t, report.Inconclusive, judgeBankSize(curve(15), curve(13)).verdict)
}
