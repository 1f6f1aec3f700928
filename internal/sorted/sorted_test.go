package sorted

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASetAgreesWithAMapAsItGrowsAndEmpties(t *testing.T) {
	const items = 2000
	s, model, random := New(cmp.Compare[int]), make(map[int]bool), rand.New(rand.NewPCG(1, 1))
	for step := range 12 * items {
		switch item := random.IntN(items); {
		case step >= 11*items:
			s.Remove(step % items)
			delete(model, step%items)
		case (random.IntN(10) > 0) == (step/(3*items)%2 == 0):
			s.Add(item)
			model[item] = true
		default:
			s.Remove(item)
			delete(model, item)
		}
		if step%200 < 199 {
			continue
		}
		var got []int
		for some := s.First(); len(some) > 0; some = s.After(some[len(some)-1]) {
			got = append(got, some...)
		}
		require.Equal(t, slices.Sorted(maps.Keys(model)), got)
		require.LessOrEqual(t, len(s.leaves), 1+len(model)/8)
		from := random.IntN(items)
		if i, _ := slices.BinarySearch(got, from+1); i < len(got) {
			require.Equal(t, got[i], s.After(from)[0])
		} else {
			require.Empty(t, s.After(from))
		}
	}
	require.Empty(t, s.First())
}
