package hugepage

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyWholePagesInsideTheArrayAreAdvised(t *testing.T) {
	for _, c := range []struct{ start, size, from, to uintptr }{
		{start: pageSize, size: pageSize, from: pageSize, to: 2 * pageSize},
		{start: pageSize - 8, size: 2*pageSize + 16, from: pageSize, to: 3 * pageSize},
		{start: pageSize + 8, size: 3*pageSize - 16, from: 2 * pageSize, to: 3 * pageSize},
		{start: 0, size: math.MaxInt + 9, from: 0, to: math.MaxInt + 1 - pageSize},
	} {
		lead, length := wholePages(c.start, c.size)
		require.Equal(t, []uintptr{c.from, c.to}, []uintptr{c.start + lead, c.start + lead + length}, "%+v", c)
	}
	for _, size := range []uintptr{0, 8, pageSize, 2*pageSize - 9} {
		_, length := wholePages(pageSize+8, size)
		require.Zero(t, length, "size %d", size)
	}
}

func TestMakeIsZeroedAndSparesItsNeighbours(t *testing.T) {
	var earlier [][]uint64
	for _, n := range []int{0, 1, pageSize/8 - 1, pageSize / 8, 3*pageSize/8 + 5, 2 * pageSize / 8} {
		for range 2 { // A later array may reuse the dirty memory of the first.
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

func TestUnclearedArraysAreWholeAlignedAndOutliveACollection(t *testing.T) {
	for _, n := range []int{1, pageSize/8 - 1, pageSize / 8, pageSize + 1} {
		words := Uncleared(n)
		assert.Len(t, words, n)
		assert.Zero(t, uintptr(unsafe.Pointer(&words[0]))%8)
		words[0], words[n-1] = 7, 7
		runtime.GC()
		clear(Uncleared(n))
		assert.Equal(t, []uint64{7, 7}, []uint64{words[0], words[n-1]})
	}
}
