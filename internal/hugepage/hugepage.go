// Package hugepage allocates large arrays that are read at random.
//
// With 4 KiB pages such an array outruns the TLB long before it outruns the
// caches, and nearly every read walks the page tables: twice over, in a virtual
// machine. On Linux, Make asks for transparent huge pages. The advice counts
// only where the system's policy is "madvise"; under "always" every large array
// has them, under "never" none.
package hugepage

import "unsafe"

const pageSize = 2 << 20

// Make returns a zeroed slice of n elements, on the Go heap like any other.
func Make[T any](n int) []T {
	s := make([]T, n)
	if n == 0 {
		return s
	}
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), uintptr(n)*unsafe.Sizeof(s[0]))
	// Only the huge pages that lie wholly inside the array are ours to advise on.
	if lead := int(-uintptr(unsafe.Pointer(&s[0])) % pageSize); len(bytes)-lead >= pageSize {
		bytes = bytes[lead:]
		advise(bytes[:len(bytes)/pageSize*pageSize])
	}
	return s
}
