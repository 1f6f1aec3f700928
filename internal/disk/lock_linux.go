package disk

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// setLock takes both of Linux's kinds of lock, which ignore each other. Stores of
// every release ask for flock's, and SQLite for fcntl's. Like flock's, a lock of
// F_OFD_SETLK belongs to one open of the file.
func setLock(f *os.File, how int) error {
	if err := unix.Flock(int(f.Fd()), how); err != nil || hasOneKindOfLock(f) {
		return err
	}
	whole := unix.Flock_t{Type: unix.F_WRLCK}
	if how == unix.LOCK_UN {
		whole.Type = unix.F_UNLCK
	}
	return unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &whole)
}

// hasOneKindOfLock reports whether f is on a network file system that turns flock into
// a lock on every byte, with which a second one could conflict.
func hasOneKindOfLock(f *os.File) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(int(f.Fd()), &system) == nil &&
		slices.Contains([]uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}, uint32(system.Type))
}
