package pagefile

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/disk"
)

// The errors that a caller may want to tell apart, with [errors.Is]. The system's
// errors are wrapped too.
var (
	// ErrChecksum means that a page is not one that was written at its place: it is
	// damaged, torn or misplaced. Writing the page repairs it.
	ErrChecksum = errors.New("wrong checksum")
	// ErrPastEnd means that the file does not reach the page asked for.
	ErrPastEnd = errors.New("past the end of the file")
	// ErrShortFile means that the file ends inside a page, or before one that it had,
	// which the store never causes.
	ErrShortFile = errors.New("short file")
	// ErrDiskFull means that the disk or a quota has no room. Unless the error is
	// also ErrSyncFailed, the call may be repeated once there is.
	ErrDiskFull = errors.New("the disk is full")
	// ErrSyncFailed means that a sync failed, now or earlier, so any write since the
	// last good Sync may be lost. Every later call fails with it. Close the store,
	// open it again and recover from the log.
	ErrSyncFailed = errors.New("a sync failed, so written pages may be lost")
	// ErrLocked means that another store, in this process or another, has the file
	// open for writing. The lock ends with that store's Close, or its process.
	ErrLocked = disk.ErrLocked
	// ErrReadOnly means that Config.ReadOnly forbids the call.
	ErrReadOnly = errors.New("the store was opened with ReadOnly")
	// ErrClosed means that the store has been closed.
	ErrClosed = errors.New("the store is closed")
)

// explain puts what was being done to the file in front of err, which may be nil.
func (s *Store) explain(err error, doing string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("pagefile: %s %q: %w", doing, s.config.Path, disk.MarkFull(err, ErrDiskFull))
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
