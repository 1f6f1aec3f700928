package deque

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDequeIsASlice(t *testing.T) {
	var d Deque[int]
	var want []int
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 3000 {
		switch op := random.IntN(100); {
		case op < 30:
			d.PushBack(n)
			want = append(want, n)
		case op < 60:
			d.PushFront(n)
			want = slices.Insert(want, 0, n)
		case op < 61:
			d.Keep(func(item int) bool { return item%3 != n%3 })
			want = slices.DeleteFunc(want, func(item int) bool { return item%3 == n%3 })
		default:
			item, ok := d.PopFront()
			require.Equal(t, len(want) > 0, ok)
			if ok {
				require.Equal(t, want[0], item)
				want = want[1:]
			}
		}
		got := make([]int, d.Len())
		for i := range got {
			got[i] = *d.At(i)
		}
		require.True(t, slices.Equal(want, got))
	}
}
