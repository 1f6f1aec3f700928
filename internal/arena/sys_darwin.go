package arena

import "golang.org/x/sys/unix"

// sysRelease and sysReuse are the pair that Go's runtime uses. Unlike MADV_FREE
// they move the process's footprint at once. The bytes stay as they were until the
// system takes the memory.
func sysRelease(b []byte) { _ = unix.Madvise(b, unix.MADV_FREE_REUSABLE) }
func sysReuse(b []byte)   { _ = unix.Madvise(b, unix.MADV_FREE_REUSE) }
