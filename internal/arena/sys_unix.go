//go:build linux || darwin

package arena

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const canMap = true

func sysReserve(size int) ([]byte, error) {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(start), size), nil
}

func sysCommit(b []byte) error {
	sysReuse(b)
	return unix.Mprotect(b, unix.PROT_READ|unix.PROT_WRITE)
}

// sysTruncate unmaps all but the first n bytes, and returns what is still mapped.
func sysTruncate(b []byte, n int) []byte {
	sysUnmap(b[n:])
	return b[:n]
}

// sysRetire is sysRelease for bytes that will not be used again.
func sysRetire(b []byte) {
	_ = unix.Munlock(b) // They would count against RLIMIT_MEMLOCK.
	sysRelease(b)
}

func sysUnmap(b []byte) {
	if len(b) > 0 {
		_ = unix.MunmapPtr(unsafe.Pointer(&b[0]), uintptr(len(b)))
	}
}
