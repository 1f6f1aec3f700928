package smgr

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/disk"
)

// The errors that a caller may want to tell apart, with [errors.Is]. The
// system's errors are wrapped too: a fork with no file gives [io/fs.ErrNotExist].
var (
	// ErrPastEnd means that the fork does not reach the block asked for.
	ErrPastEnd = errors.New("past the end of the fork")
	// ErrShortFile means that the file ends inside the page, as it can after a
	// crash during an extension, or did until a later page was written. Writing
	// the page repairs it.
	ErrShortFile = errors.New("short segment file")
	// ErrDiskFull means that the disk or a quota has no room. Unless the error
	// is also ErrSyncFailed, the call may be repeated once there is.
	ErrDiskFull = errors.New("the disk is full")
	// ErrSyncFailed means that a sync failed, now or earlier, so any write since
	// the last good Sync may be lost. Every later call fails with it. Close the
	// store, open it again and recover from the log.
	ErrSyncFailed = errors.New("a sync failed, so written pages may be lost")
	// ErrLocked means that another store, in this process or another, has the
	// folder open for writing. The lock ends with that store's Close, or its process.
	ErrLocked = disk.ErrLocked
	// ErrReadOnly means that Config.ReadOnly forbids the call.
	ErrReadOnly = errors.New("the store was opened with ReadOnly")
	// ErrClosed means that the store has been closed.
	ErrClosed = errors.New("the store is closed")
)

// explain puts what was being done in front of err, which may be nil.
func explain(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("smgr: %s: %w", fmt.Sprintf(format, args...), disk.MarkFull(err, ErrDiskFull))
}
