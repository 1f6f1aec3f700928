package bufpool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// A syncer runs syncs one at a time and remembers a failure. A kernel reports a
// lost write to one fsync only, so another beside it or after it would succeed.
type syncer struct {
	mu      ctxMutex
	failure atomic.Pointer[error]
}

// sync returns ErrClosed instead if overtaken says so when its turn has come.
// Close's own turn may have been earlier, and the store closed since.
func (s *syncer) sync(ctx context.Context, sync func(context.Context) error, overtaken func() bool) error {
	err := s.attempt(ctx, sync, overtaken)
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return err
}

func (s *syncer) attempt(ctx context.Context, sync func(context.Context) error, overtaken func() bool) error {
	if err := s.mu.lock(ctx); err != nil {
		return err
	}
	defer s.mu.unlock()
	if overtaken() {
		return ErrClosed
	}
	err := errors.New("the store's Sync panicked") // unless it returns
	defer func() {
		if err != nil && !lostNothing(ctx, err) {
			failure := fmt.Errorf("%w: %w", ErrSyncFailed, err)
			s.failure.CompareAndSwap(nil, &failure)
		}
	}()
	err = sync(ctx)
	return err
}

// lostNothing reports whether every part of a sync's error is ctx's error or is
// marked with ErrNothingLost. errors.Is would also accept a real failure that was
// joined to such a part, as by a store that syncs two others.
//
//nolint:errorlint // It walks the tree itself, as the comment says.
func lostNothing(ctx context.Context, err error) bool {
	if marked, ok := err.(interface{ Is(error) bool }); ok && marked.Is(ErrNothingLost) {
		return true
	}
	switch wrapper := err.(type) {
	case interface{ Unwrap() error }:
		return lostNothing(ctx, wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		// The bare mark speaks for the one cause after it.
		parts := wrapper.Unwrap()
		return len(parts) == 2 && parts[0] == ErrNothingLost ||
			len(parts) > 0 && !slices.ContainsFunc(parts, func(part error) bool { return !lostNothing(ctx, part) })
	}
	return err != nil && (err == ErrNothingLost || err == ctx.Err())
}
