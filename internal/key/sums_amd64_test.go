//go:build !purego

package key

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
)

func sumsAgree[K comparable](t *testing.T) {
	h, err := NewHasher[K](nil, 1)
	require.NoError(t, err)
	keys, sums := make([]K, 50), make([]uint64, 51)
	_, _ = rand.NewChaCha8([32]byte{}).Read(unsafe.Slice((*byte)(unsafe.Pointer(&keys[0])), 50*unsafe.Sizeof(keys[0])))
	h.SumEach(keys, sums)
	for i, k := range keys {
		require.Equal(t, h.Sum(Load(k)), sums[i], "%T", k)
	}
	require.Zero(t, sums[len(keys)])
}

func TestSumEachIsSum(t *testing.T) {
	if !cpu.X86.HasBMI2 {
		t.Skip("this processor lacks BMI2")
	}
	sumsAgree[uint32](t)
	sumsAgree[uint64](t)
	sumsAgree[[12]byte](t)
	sumsAgree[[2]uint64](t)
	sumsAgree[[5]uint32](t)
	sumsAgree[[3]uint64](t)
	sumsAgree[[7]uint32](t)
	sumsAgree[[32]byte](t)
}
