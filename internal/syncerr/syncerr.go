// Package syncerr has the mark by which a store tells a pool that a Sync may be
// repeated. It stands apart so that neither links the other.
package syncerr

import "errors"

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
