package mapping_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// The line is from the simplehash thread.
func TestStatsPrintAsSimplehashDoes(t *testing.T) {
	s := mapping.Stats{Size: 4096, Members: 2032, TotalChain: 997, MaxChain: 5, TotalCollisions: 422, MaxCollisions: 3}
	assert.Equal(t, "size: 4096, members: 2032, filled: 0.496094, total chain: 997, max chain: 5, avg chain: 0.490650, "+
		"total_collisions: 422, max_collisions: 3, avg_collisions: 0.207677", s.String())
	assert.NotContains(t, mapping.Stats{}.String(), "NaN")
}

func TestOutcomeNames(t *testing.T) {
	assert.Equal(t, "Outcome(0) Inserted Exists Full", fmt.Sprint(mapping.Outcome(0), mapping.Inserted, mapping.Exists, mapping.Full))
}

type able struct {
	mapper
	batches int
}

func (a *able) LookupBatch([]tag, []mapping.Slot) { a.batches++ }
func (a *able) Stats() (mapping.Stats, bool)      { return mapping.Stats{Size: 7}, true }

func TestLockedForwardsExtraAbilities(t *testing.T) {
	plain, err := matrix.Baseline[tag]().New(matrix.Params[tag]{})
	require.NoError(t, err)
	_, ok := mapping.StatsOf(mapping.Locked(plain))
	assert.False(t, ok)

	inner := &able{mapper: plain}
	locked := mapping.Locked[tag](inner)
	mapping.LookupBatch(locked, nil, nil)
	assert.Equal(t, 1, inner.batches)
	assert.Equal(t, int64(7), statsOf(t, locked).Size)
}

func TestLookupBatchNeedsASlotForEachKey(t *testing.T) {
	m, err := matrix.Baseline[tag]().New(matrix.Params[tag]{})
	require.NoError(t, err)
	slots := []mapping.Slot{9, 9, 9}
	mapping.LookupBatch(fill(m, 0, 5), []tag{page(4), page(5)}, slots)
	assert.Equal(t, []mapping.Slot{4, mapping.NoSlot, 9}, slots)
	assert.Panics(t, func() { mapping.LookupBatch(m, []tag{page(4), page(5)}, slots[:1]) })
}
