package disk

import (
	"errors"
	"math/rand/v2"
	"os"
	"strconv"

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

// IsShortage reports whether err says that the process is out of handles.
func IsShortage(err error) bool { return errors.Is(err, windows.ERROR_TOO_MANY_OPEN_FILES) }

// open lets others delete or rename a file that we only read, which package os
// does not. A server drops and truncates its tables that way.
func open(path string, flag int) (*os.File, error) {
	if flag != os.O_RDONLY {
		return os.OpenFile(path, flag, fileMode)
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, pathError("open", path, err)
	}
	const (
		share      = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
		attributes = windows.FILE_ATTRIBUTE_NORMAL | windows.FILE_FLAG_BACKUP_SEMANTICS // for folders
	)
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, attributes, 0)
	if err != nil {
		return nil, pathError("open", path, err)
	}
	return os.NewFile(uintptr(handle), path), nil
}

// remove renames the file first. Where deletion is not POSIX's, as on FAT or over a
// network, a deleted file keeps its name until its last reader closes it, and until
// then no other can be made. No store heeds the new name, should a kill leave it.
func remove(path string) error {
	aside := path + ".removed-" + strconv.FormatUint(rand.Uint64(), 36)
	if err := os.Rename(path, aside); err != nil {
		return pathError("remove", path, errors.Unwrap(err))
	}
	if err := os.Remove(aside); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return nil
}

// syncDir only checks that dir is there. Windows refuses to flush a folder
// opened for reading, and NTFS journals changes to folders.
func syncDir(dir string) error {
	_, err := os.Stat(dir)
	return err
}
