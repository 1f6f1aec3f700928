package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// ErrNoSpace is this system's error for a full disk, for hooks to return.
var ErrNoSpace error = windows.ERROR_DISK_FULL

// IsFull reports whether err says that the disk is full or a quota is used up.
func IsFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) ||
		errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) ||
		errors.Is(err, windows.ERROR_DISK_QUOTA_EXCEEDED)
}

// syncDir only checks that dir is there. Windows refuses to flush a folder
// opened for reading, and NTFS journals changes to folders.
func syncDir(dir string) error {
	_, err := os.Stat(dir)
	return err
}
