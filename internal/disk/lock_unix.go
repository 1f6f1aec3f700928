//go:build unix && !aix

package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A lock of flock belongs to one open of the file, so it also refuses the same
// process, and survives the closing of other descriptors. Those of fcntl do neither.
func lock(f *os.File) error {
	switch err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); {
	case errors.Is(err, unix.EWOULDBLOCK):
		return errOtherWriter
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, unix.ENOLCK), errors.Is(err, unix.EINVAL), errors.Is(err, unix.EBADF):
		return nil // this file system has no such lock
	default:
		return pathError("lock", f.Name(), err)
	}
}

// unlock is not left to the close, since a child process shares the descriptor
// between its fork and its exec.
func unlock(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_UN) }
