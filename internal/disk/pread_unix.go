//go:build unix

package disk

import (
	"runtime"
	"syscall"
)

// ReadAt fills p from offset. At the end of the file it returns [io.EOF] and
// the number of bytes that there were.
//
// It goes straight to the system. Package os would add three calls, and count the
// descriptor's users in a word that all readers share, which is needless when no file
// is closed in use. A read that is short or interrupted starts again the long way.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.fs.Hook == nil {
		n, err := syscall.Pread(int(f.f.Fd()), p, offset)
		runtime.KeepAlive(f.f)
		if n == len(p) {
			return n, nil
		} else if err != nil && err != syscall.EINTR {
			return 0, pathError(string(OpRead), f.Name(), err)
		}
	}
	return f.readAt(p, offset)
}
