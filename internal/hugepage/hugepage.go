// Package hugepage allocates large arrays that are read at random.
//
// With 4 KiB pages such an array outruns the TLB long before it outruns the
// caches, and nearly every read walks the page tables: twice over, in a virtual
// machine. On Linux this package asks for transparent huge pages, unless GODEBUG
// has disablethp=1. The advice counts only where the system's policy is "madvise";
// under "always" every large array has them, under "never" none.
//
// The advice belongs to the addresses, so it is taken back soon after the collector
// frees the array. Otherwise whatever the heap put there next would have huge
// pages too.
package hugepage

import (
	"math"
	"unsafe"
)

const pageSize = 2 << 20

// Make returns a zeroed slice of n elements, on the Go heap like any other.
func Make[T any](n int) []T { return withAdvice(make([]T, n)) }

func withAdvice[T any](s []T) []T {
	start := unsafe.Pointer(unsafe.SliceData(s))
	if lead, length := wholePages(uintptr(start), uintptr(len(s))*unsafe.Sizeof(s[0])); length > 0 {
		adviseHeap(unsafe.Slice((*byte)(unsafe.Add(start, lead)), length))
	}
	return s
}

// Advise asks for huge pages under memory that the caller mapped itself. It
// leaves the contents alone, and the advice ends with the mapping.
func Advise(b []byte) {
	if lead, length := wholePages(uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))); length > 0 {
		advise(b[lead:][:length])
	}
}

// wholePages finds the huge pages that lie wholly inside an array. Only they are
// ours to advise on: advice drops a page's contents, and the others are shared
// with the array's neighbours. Where an int has 32 bits an array may have more
// bytes than a slice can, and the rest go without.
func wholePages(start, size uintptr) (lead, length uintptr) {
	lead = min(-start%pageSize, size)
	return lead, min(size-lead, math.MaxInt) / pageSize * pageSize
}
