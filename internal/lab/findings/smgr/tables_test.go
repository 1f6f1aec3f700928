package smgr

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestTableFindingsRun(t *testing.T) {
	for _, c := range []findings.Claim{simplehashVsDynahash, hashFunctions, trivialHash, fillFactor} {
		t.Run(c.ID, func(t *testing.T) { findingstest.Smoke(t, c) })
	}
}

func TestTrivialHashMatchesPostgreSQLsOwnTable(t *testing.T) {
	assert.Contains(t, findingstest.Smoke(t, trivialHash).Reason, "with 32768 buckets and a longest chain of 1900")
}

func TestSimplehashVerdict(t *testing.T) {
	system := []measure.Timing{findingstest.Steady(100), findingstest.Steady(100), findingstest.Steady(100)}
	judge := func(alone, square []findings.TableResult) report.Verdict {
		return judgeSimplehash(alone, [][]findings.TableResult{findingstest.MadeUp(30, 20, 25, 10), square}, system).Verdict
	}
	assert.Equal(t, report.Reproduced, judge(findingstest.MadeUp(30, 20, 15), findingstest.MadeUp(30, 20, 25, 10)))
	assert.Equal(t, report.NotReproduced, judge(findingstest.MadeUp(20, 30, 15), findingstest.MadeUp(30, 20, 25, 10)))
	assert.Equal(t, report.NotReproduced, judge(findingstest.MadeUp(30, 20, 25), findingstest.MadeUp(30, 20, 25, 10)))
	assert.Equal(t, report.NotReproduced, judge(findingstest.MadeUp(30, 20, 15), findingstest.MadeUp(30, 8, 25, 10)))
	assert.Equal(t, report.Inconclusive, judge(findingstest.MadeUp(30, 30, 15), findingstest.MadeUp(30, 20, 25, 10)))
}

func TestHashFunctionsVerdict(t *testing.T) {
	assert.Equal(t, report.Reproduced, judgeHashFunctions(findingstest.MadeUp(20, 10, 12, 13, 25)).Verdict)
	assert.Equal(t, report.NotReproduced, judgeHashFunctions(findingstest.MadeUp(20, 10, 22, 13, 25)).Verdict)
	assert.Equal(t, report.Inconclusive, judgeHashFunctions(findingstest.MadeUp(20, 10, 20, 13, 25)).Verdict)
	longChains := findingstest.MadeUp(20, 10, 12, 13, 25)
	longChains[1].TotalChain = 90
	assert.Equal(t, report.NotReproduced, judgeHashFunctions(longChains).Verdict)
}

func TestTrivialHashVerdict(t *testing.T) {
	many := findingstest.MadeUp(12, 10, 900, 15)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(findingstest.MadeUp(12, 10, 7, 8), many).Verdict, "the chains are no shorter")
	many[2].TotalChain = 95_000
	assert.Equal(t, report.Reproduced, judgeTrivialHash(findingstest.MadeUp(12, 10, 7, 8), many).Verdict)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(findingstest.MadeUp(12, 10, 11, 8), many).Verdict)
	many[2].Timing = findingstest.Steady(5)
	assert.Equal(t, report.NotReproduced, judgeTrivialHash(findingstest.MadeUp(12, 10, 7, 8), many).Verdict, "no collapse")
}

func TestFillFactorVerdict(t *testing.T) {
	often := growthCount{doublings: 8, early: 5}
	assert.Equal(t, report.Reproduced, judgeFillFactor(findingstest.MadeUp(20, 10), findingstest.MadeUp(50, 20), often).Verdict)
	assert.Equal(t, report.Inconclusive, judgeFillFactor(findingstest.MadeUp(10, 10), findingstest.MadeUp(50, 20), often).Verdict)
	assert.Equal(t, report.NotReproduced, judgeFillFactor(findingstest.MadeUp(20, 10), findingstest.MadeUp(20, 50), often).Verdict)
	assert.Equal(t, report.NotReproduced, judgeFillFactor(findingstest.MadeUp(20, 10), findingstest.MadeUp(50, 20), growthCount{doublings: 8, early: 2}).Verdict)
}
