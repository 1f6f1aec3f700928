package pagefile

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/disk"
)

// The errors that a caller may want to tell apart, with [errors.Is]. The system's
// errors are wrapped too. Packages smgr and slru have the same value under the same name.
var (
	// ErrChecksum means that a page is not one that was written at its place: it is
	// damaged, torn or misplaced. Writing the page repairs it.
	ErrChecksum = errors.New("wrong checksum")
	// ErrPastEnd means that the file does not reach the page asked for.
	ErrPastEnd = disk.ErrPastEnd
	// ErrShortFile means that the file ends inside a page, or before one that it had,
	// which the store never causes.
	ErrShortFile = disk.ErrShortFile
	// ErrDiskFull means that the disk or a quota has no room. Unless the error is
	// also ErrSyncFailed, the call may be repeated once there is.
	ErrDiskFull = disk.ErrDiskFull
	// ErrSyncFailed means that a sync failed, now or earlier, so any write since the
	// last good Sync may be lost. Every later call fails with it. Close the store,
	// open it again and recover from the log.
	ErrSyncFailed = disk.ErrSyncFailed
	// ErrLocked means that another store, in this process or another, has the file
	// open for writing. The lock ends with that store's Close, or its process. It
	// also means that the file is a running PostgreSQL server's or, on Linux, that
	// SQLite is using it.
	ErrLocked = disk.ErrLocked
	// ErrReadOnly means that Config.ReadOnly forbids the call.
	ErrReadOnly = disk.ErrReadOnly
	// ErrClosed means that the store has been closed.
	ErrClosed = disk.ErrClosed
)

// explain puts what was being done to the file in front of err, which may be nil.
func (s *Store) explain(err error, doing string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("pagefile: %s %q: %w", doing, s.config.Path, disk.WrapFull(err))
}

func (s *Store) explainRun(err error, doing string, first uint64, pages int) error {
	switch {
	case err == nil:
		return nil
	case pages == 1:
		return s.explain(err, fmt.Sprintf("%s page %d of", doing, first))
	}
	return s.explain(err, fmt.Sprintf("%s %d pages from page %d of", doing, pages, first))
}
