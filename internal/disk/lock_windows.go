package disk

import (
	"errors"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// openToLock opens a file that stands for the folder, which Windows cannot lock.
func openToLock(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, "bufmap_lock"), os.O_RDWR|os.O_CREATE, fileMode)
}

// lockedByte lies beyond any data, since a locked byte cannot be read by others.
func lockedByte() *windows.Overlapped {
	return &windows.Overlapped{Offset: math.MaxUint32 - 1, OffsetHigh: math.MaxInt32}
}

func lock(f *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	switch err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, lockedByte()); {
	case errors.Is(err, windows.ERROR_LOCK_VIOLATION):
		return errOtherWriter
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, windows.ERROR_INVALID_FUNCTION):
		return nil // this file system has no such lock
	default:
		return pathError("lock", f.Name(), err)
	}
}

// unlock is not left to the close, after which Windows frees a lock at its leisure.
func unlock(f *os.File) { _ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, lockedByte()) }
