//go:build !purego

package key

import "unsafe"

// SumEach sets sums[i] to Sum(Load(keys[i])), for at least one key, in half the
// instructions of such a loop. It needs BMI2, and a hasher whose Func is nil.
func (h *Hasher[K]) SumEach(keys []K, sums []uint64) {
	sumEach(&h.seed, unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]), sums[:len(keys)])
}

//go:noescape
func sumEach(seed *Words, keys unsafe.Pointer, size uintptr, sums []uint64)
