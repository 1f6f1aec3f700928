//go:build race || invariants

package mapping_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// The test counts the positions that All visits. Each entry has its own visit, and one
// lap of the table does for the rest. The partitions' lap has a visit for each entry too.
func TestDeletingTheFirstEntryUntilNoneIsLeftTakesOneLap(t *testing.T) {
	const entries = 2000
	visits := int64(0)
	common.Visited = func() { visits++ }
	defer func() { common.Visited = nil }()
	for _, s := range matrix.Strategies[tag]() {
		if s.Has(matrix.Foreign) { // It has no common.Cursor.
			continue
		}
		for _, shared := range []bool{false, true} {
			m, err := s.Make(matrix.Params[tag]{Capacity: 2 * entries, Seed: 1, Shared: shared})
			require.NoError(t, err)
			full := statsOf(t, fill(m, 0, entries))
			visits = 0
			for range full.Members {
				for key := range m.All() {
					m.Delete(key)
					break
				}
			}
			assert.Zero(t, m.Len(), s.Name)
			assert.GreaterOrEqual(t, visits, full.Members, s.Name)
			assert.LessOrEqual(t, visits, full.Size+2*full.Members, s.Name)
		}
	}
}
