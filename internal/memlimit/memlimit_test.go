package memlimit

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckNamesTheNeedAndTheLimit(t *testing.T) {
	limit, known := Limit()
	if !known {
		t.Skip("this system tells of no limit")
	}
	require.NoError(t, Check("x: Size of 1", 0))
	require.NoError(t, Check("x: Size of 1", limit/2))
	require.Error(t, Check("x: Size of 1", limit+limit/2))
	require.Regexp(t, `^x: Size of 1 needs 17592186044416 MiB of memory, over the limit of \d+ MiB \(.+\)$`,
		Check("x: Size of 1", math.MaxUint64).Error())
}

func TestUntouchedMemoryEscapesSomeCeilings(t *testing.T) {
	all := []ceiling{{30, "addresses", false}, {10, "group", true}, {20, "machine", false}}
	for touched, want := range map[bool]string{true: "group", false: "machine"} {
		low, known := lowest(all, touched)
		require.True(t, known)
		require.Equal(t, want, low.name)
	}
	_, known := lowest(all[1:2], false)
	require.False(t, known)
}

func TestASmallSizeAsksNothing(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() { _ = Check("x", small) }))
}
