//go:build !purego

package disk

import (
	"errors"
	"runtime"

	"golang.org/x/sys/unix"
)

// maxBuffers is IOV_MAX, the most that one call takes.
const maxBuffers = 1024

// vectored makes one call of preadv or pwritev, which may move any part of the
// bytes. No file is closed while it is in use, so the bare descriptor is safe.
func (f *File) vectored(op Op, buffers [][]byte, offset int64) (n int, err error) {
	if op == OpRead {
		n, err = unix.Preadv(int(f.f.Fd()), buffers, offset)
	} else {
		n, err = unix.Pwritev(int(f.f.Fd()), buffers, offset)
	}
	runtime.KeepAlive(f.f)
	if errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	return max(n, 0), pathError(string(op), f.Name(), err)
}
