package hugepage

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMakeIsZeroedAndSparesItsNeighbours(t *testing.T) {
	var earlier [][]uint64
	for _, n := range []int{0, 1, pageSize/8 - 1, pageSize / 8, 3*pageSize/8 + 5, 2 * pageSize / 8} {
		for range 2 { // The second array may reuse the first's dirty memory.
			runtime.GC()
			s := Make[uint64](n)
			require.Len(t, s, n)
			require.False(t, slices.Contains(s, 1))
			for i := range s {
				s[i] = 1
			}
			if len(earlier) > 0 && len(earlier[len(earlier)-1]) == n {
				earlier = earlier[:len(earlier)-1]
			}
			earlier = append(earlier, s)
		}
	}
	for _, s := range earlier {
		require.False(t, slices.Contains(s, 0))
	}
}
