package arena

import "golang.org/x/sys/unix"

// sysRelease leaves zeros. Under mlockall only the second advice is taken, and
// only since Linux 5.18; before that the memory merely stays.
func sysRelease(b []byte) {
	if unix.Madvise(b, unix.MADV_DONTNEED) != nil {
		_ = unix.Madvise(b, unix.MADV_DONTNEED_LOCKED)
	}
}

func sysReuse([]byte) {}
