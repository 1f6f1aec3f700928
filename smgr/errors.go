package smgr

import (
	"fmt"

	"github.com/bufmap/bufmap/internal/disk"
)

// The errors that a caller may want to tell apart, with [errors.Is]. The
// system's errors are wrapped too: a fork with no file gives [io/fs.ErrNotExist].
// Packages pagefile and slru have the same value under the same name.
var (
	// ErrPastEnd means that the fork does not reach the block asked for.
	ErrPastEnd = disk.ErrPastEnd
	// ErrShortFile means that the file ends inside the page, as it can after a
	// crash during an extension, or did until a later page was written. Writing
	// the page repairs it.
	ErrShortFile = disk.ErrShortFile
	// ErrDiskFull means that the disk or a quota has no room. Unless the error
	// is also ErrSyncFailed, the call may be repeated once there is.
	ErrDiskFull = disk.ErrDiskFull
	// ErrSyncFailed means that a sync failed, now or earlier, so any write since
	// the last good Sync may be lost. Every later call fails with it. Close the
	// store, open it again and recover from the log.
	ErrSyncFailed = disk.ErrSyncFailed
	// ErrLocked means that another store, in this process or another, has the
	// folder open for writing. The lock ends with that store's Close, or its process.
	// It also means that the files are a running PostgreSQL server's.
	ErrLocked = disk.ErrLocked
	// ErrReadOnly means that Config.ReadOnly forbids the call.
	ErrReadOnly = disk.ErrReadOnly
	// ErrClosed means that the store has been closed.
	ErrClosed = disk.ErrClosed
)

// explain puts what was being done in front of err, which may be nil.
func explain(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("smgr: %s: %w", fmt.Sprintf(format, args...), disk.WrapFull(err))
}
