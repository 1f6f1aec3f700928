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
	const gib = 1 << 30
	defer func(system func() []ceiling) { ceilings = system }(ceilings)
	ceilings = func() []ceiling {
		return []ceiling{{8 * gib, "addresses", allMapped}, {gib, "group", allWritten}, {4 * gib, "machine", eachArray}}
	}
	require.NoError(t, Check("x", gib))
	require.EqualError(t, Check("x", gib+1), "x needs 1025 MiB of memory, over the limit of 1024 MiB (group)")
	require.NoError(t, CheckUntouched("x", 4*gib, 4*gib))
	require.ErrorContains(t, CheckUntouched("x", 4*gib+1), "(machine)")
	require.ErrorContains(t, CheckUntouched("x", 4*gib, 4*gib, 1), "(addresses)")
	require.EqualValues(t, uint64(8*gib), Mappable())

	ceilings = func() []ceiling { return []ceiling{{gib, "addresses", allMapped}, {2 * gib, "group", allWritten}} }
	require.NoError(t, CheckReserved("x", 2*gib))
	require.ErrorContains(t, CheckReserved("x", 2*gib+1), "(group)")

	ceilings = func() []ceiling { return nil }
	require.NoError(t, Check("x", math.MaxUint64))
}

func TestASmallSizeAsksNothing(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() { _ = Check("x", small) }))
}
