package locks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestSharedLock(t *testing.T) {
	for _, row := range findingstest.Smoke(t, sharedLock).Rows {
		if strings.HasPrefix(row.Name, "atomic add") {
			assert.Contains(t, row.Counts, report.Count{Key: "retries_per_1k"}, "no reader delays another")
		}
	}
}

func TestSharedLockLoads(t *testing.T) {
	table, err := newSharedLockTable(1)
	require.NoError(t, err)
	assert.InDelta(t, 0.9, table.hotPage(2).hottestShare(sharedLockMany), 0.02)
	assert.InDelta(t, 0.25, table.ownPartition(4).hottestShare(sharedLockFew), 0)
	assert.InDelta(t, 1.0/sharedLockFew, table.allPages(2).hottestShare(sharedLockFew), 0.03)
}

func TestSharedLockVerdict(t *testing.T) {
	published := sharedLockTimes{
		guarded: findingstest.Steady(40), guardedMany: findingstest.Steady(39), cas: findingstest.Steady(10), add: findingstest.Steady(10),
		packedOwn: findingstest.Steady(20), paddedOwn: findingstest.Steady(10), packedEven: findingstest.Steady(11), paddedEven: findingstest.Steady(10),
	}
	j := judgeSharedLock(findings.Machine{Cores: 8}, published)
	assert.Equal(t, report.Reproduced, j.Verdict())
	assert.InDelta(t, 4, j.Parts[0].Measured.Median, 0)
	assert.Equal(t, []report.Verdict{report.Reproduced, report.Reproduced, report.Reproduced, report.NeedsMoreCores},
		findingstest.Verdicts(judgeSharedLock(findings.Machine{Cores: 2}, published)))

	for name, spoil := range map[string]func(*sharedLockTimes){
		"the spinlock wins":  func(t *sharedLockTimes) { t.guarded = findingstest.Steady(5) },
		"partitions cure it": func(t *sharedLockTimes) { t.guardedMany = findingstest.Steady(5) },
		"or on all pages":    func(t *sharedLockTimes) { t.paddedEven = findingstest.Steady(30) },
		"padding does harm":  func(t *sharedLockTimes) { t.paddedOwn = findingstest.Steady(30) },
	} {
		times := published
		spoil(&times)
		assert.Equal(t, report.NotReproduced, judgeSharedLock(findings.Machine{Cores: 32}, times).Verdict(), name)
		assert.Equal(t, report.NotReproduced, judgeSharedLock(findings.Machine{Cores: 8}, times).Verdict(), name)
	}
	published.add = findingstest.Noisy(38)
	assert.Equal(t, report.Inconclusive, judgeSharedLock(findings.Machine{Cores: 32}, published).Verdict())
	assert.Equal(t, report.NeedsMoreCores, judgeSharedLock(findings.Machine{Cores: 2}, published).Verdict())
}
