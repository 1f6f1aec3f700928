// Package hugepage allocates large arrays that are read at random.
//
// With 4 KiB pages such an array outruns the TLB long before it outruns the
// caches, and nearly every read walks the page tables: twice over, in a virtual
// machine. On Linux, Make asks for transparent huge pages. The advice counts
// only where the system's policy is "madvise"; under "always" every large array
// has them, under "never" none.
//
// The advice belongs to the addresses, so it outlives the array: whatever the Go
// heap puts there later may get huge pages too. It also overrides
// GODEBUG=disablethp=1, though not prctl(PR_SET_THP_DISABLE).
package hugepage

import (
	"math"
	"unsafe"
)

const pageSize = 2 << 20

// Make returns a zeroed slice of n elements, on the Go heap like any other.
func Make[T any](n int) []T {
	s := make([]T, n)
	start := unsafe.Pointer(unsafe.SliceData(s))
	if lead, length := wholePages(uintptr(start), uintptr(n)*unsafe.Sizeof(s[0])); length > 0 {
		advise(unsafe.Slice((*byte)(unsafe.Add(start, lead)), length))
	}
	return s
}

// wholePages finds the huge pages that lie wholly inside an array. Only they are
// ours to advise on: advice drops a page's contents, and the others are shared
// with the array's neighbours. Where an int has 32 bits an array may have more
// bytes than a slice can, and the rest go without.
func wholePages(start, size uintptr) (lead, length uintptr) {
	lead = min(-start%pageSize, size)
	return lead, min(size-lead, math.MaxInt) / pageSize * pageSize
}
