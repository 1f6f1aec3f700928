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

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	err = f.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // this file system has no way to sync a folder
	}
	return errors.Join(err, f.Close())
}
