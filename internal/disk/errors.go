package disk

import (
	"errors"
	"fmt"
)

// ErrNothingLost marks an error of Sync which promises that nothing was lost,
// and that the next Sync covers the same writes. The buffer pool exports it.
var ErrNothingLost = errors.New("the sync did not finish, but nothing was lost")

// NothingLost marks err, which may be nil, with [ErrNothingLost]. No part of the
// Sync that it comes from may have really failed.
func NothingLost(err error) error {
	if err == nil {
		return nil
	}
	return nothingLost{err}
}

// nothingLost is a wrapper and not a join, so that the mark speaks for all that
// lies under it, and for nothing that a caller joins beside it.
type nothingLost struct{ error }

func (nothingLost) Is(target error) bool { return target == ErrNothingLost }
func (e nothingLost) Unwrap() error      { return e.error }

// MarkFull adds a store's own error for a full disk to err, if that is its cause.
func MarkFull(err, kind error) error {
	if IsFull(err) {
		return fmt.Errorf("%w: %w", kind, err)
	}
	return err
}
