package hugepage

import "golang.org/x/sys/unix"

// advise takes memory that is all zero. A kernel that declines leaves it as it
// was, which costs only speed.
func advise(zeroed []byte) {
	if unix.Madvise(zeroed, unix.MADV_HUGEPAGE) == nil {
		// Recycled heap is backed by small pages already. Dropped, they come
		// back on first touch as huge pages, and as zero as they were.
		_ = unix.Madvise(zeroed, unix.MADV_DONTNEED)
	}
}
