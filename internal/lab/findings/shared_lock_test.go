package findings

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/report"
)

func TestSharedLock(t *testing.T) {
	for _, row := range smoke(t, sharedLock).Rows {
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
		guarded: steady(40), guardedMany: steady(39), cas: steady(10), add: steady(10),
		packedOwn: steady(20), paddedOwn: steady(10), packedEven: steady(10), paddedEven: steady(10),
	}
	j := judgeSharedLock(2, published)
	assert.Equal(t, report.Reproduced, j.verdict)
	assert.Contains(t, j.reason, "4.00x as fast as the spinlock")

	for name, spoil := range map[string]func(*sharedLockTimes){
		"the spinlock wins":  func(t *sharedLockTimes) { t.guarded = steady(5) },
		"partitions cure it": func(t *sharedLockTimes) { t.guardedMany = steady(5) },
		"padding does harm":  func(t *sharedLockTimes) { t.paddedOwn = steady(30) },
	} {
		times := published
		spoil(&times)
		assert.Equal(t, report.NotReproduced, judgeSharedLock(32, times).verdict, name)
		assert.Equal(t, report.NeedsMoreCores, judgeSharedLock(2, times).verdict, name)
	}
	published.add = noisy(38)
	assert.Equal(t, report.Inconclusive, judgeSharedLock(32, published).verdict)
}
