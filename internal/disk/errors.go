package disk

import (
	"errors"
	"fmt"
)

// The errors that the stores share. Each store exports and documents those that it
// returns, so one call of errors.Is serves any of them.
var (
	ErrPastEnd   = errors.New("past the end")
	ErrShortFile = errors.New("short file")
	ErrDiskFull  = errors.New("the disk is full")
	ErrLocked    = errors.New("another writer has it open")
	ErrReadOnly  = errors.New("the store was opened with ReadOnly")
	ErrClosed    = errors.New("the store is closed")

	// The buffer pool exports these two.
	ErrSyncFailed  = errors.New("a sync failed, so written pages may be lost")
	ErrNothingLost = errors.New("the sync did not finish, but nothing was lost")
)

// WrapFull puts [ErrDiskFull] before err, if a full disk is its cause.
func WrapFull(err error) error {
	if IsFull(err) {
		return fmt.Errorf("%w: %w", ErrDiskFull, err)
	}
	return err
}
