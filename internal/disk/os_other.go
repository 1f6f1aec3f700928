//go:build !windows

package disk

import (
	"errors"
	"os"
	"syscall"
)

// ErrNoSpace is this system's error for a full disk, for hooks to return.
var ErrNoSpace error = syscall.ENOSPC

// IsFull reports whether err says that the disk is full or a quota is used up.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// IsShortage reports whether err says that the process or the system is out of
// descriptors.
func IsShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func open(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, fileMode) }

func remove(path string) error { return os.Remove(path) }

func openToLock(dir string) (*os.File, error) { return os.Open(dir) }

func syncDir(dir string) error { return inspect(dir, (*os.File).Sync) }
