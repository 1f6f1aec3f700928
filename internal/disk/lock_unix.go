//go:build unix && !aix

package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A lock of flock belongs to one open of the file, so it also refuses the same
// process, and survives the closing of other descriptors.
func lock(f *os.File) error {
	switch err := setLock(f, unix.LOCK_EX|unix.LOCK_NB); {
	case errors.Is(err, unix.EWOULDBLOCK), errors.Is(err, unix.EACCES):
		return errOtherWriter
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, unix.ENOLCK), errors.Is(err, unix.EINVAL), errors.Is(err, unix.EBADF):
		return nil // this file system, or a folder, has no such lock
	default:
		return pathError("lock", f.Name(), err)
	}
}

// unlock is not left to the close, since a child process shares the descriptor
// between its fork and its exec.
func unlock(f *os.File) { _ = setLock(f, unix.LOCK_UN) }
