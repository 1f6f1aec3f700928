package slru

import (
	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/slrucore"
)

// Test for these errors with [errors.Is]. What a method returns also names the
// page or file, and wraps the system's error if there is one. Packages pagefile
// and smgr have the same value under the same name.
var (
	// ErrNoPage means that a page's segment file does not exist, or ends, with
	// a whole page, before it.
	ErrNoPage = slrucore.ErrNoPage

	// ErrShortFile means that a segment file ends in the middle of a page, which
	// the cache never causes. That page and those after it in the file cannot
	// be read, and those after it are not written, since that would hide the
	// damage. Restore the file, or zero the partial page and flush.
	ErrShortFile = disk.ErrShortFile

	// ErrDiskFull means that the disk is full or a quota is used up. Unless the
	// error is also ErrSyncFailed, nothing is lost and the call may be repeated.
	ErrDiskFull = disk.ErrDiskFull

	// ErrSyncFailed means that the system could not make earlier writes durable
	// and may have dropped them. Trying again could report a false success, so
	// from then on the cache only serves View of the pages that it holds. Close
	// it, open it again, and redo all changes since the last successful Flush.
	ErrSyncFailed = disk.ErrSyncFailed

	// ErrCutsLatest means that Truncate was refused because the latest page
	// precedes the cutoff, which is a sign of wraparound gone wrong.
	ErrCutsLatest = slrucore.ErrCutsLatest

	// ErrLocked means that another cache, in this process or another, has the
	// folder open for writing. The lock ends with that cache's Close, or its process.
	// It also means that the folder is a running PostgreSQL server's.
	ErrLocked = disk.ErrLocked

	// ErrReadOnly means that Config.ReadOnly forbids the call.
	ErrReadOnly = disk.ErrReadOnly

	// ErrClosed means that the cache has been closed.
	ErrClosed = disk.ErrClosed
)
