package disk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/lwlock"
)

// A Syncer runs a pool's syncs one at a time and remembers a failure. A kernel reports
// a lost write to one fsync only, so another beside it or after it would succeed.
type Syncer struct {
	mu      lwlock.ContextMutex
	failure atomic.Pointer[error]
}

// NewSyncer returns one that has seen no failure.
func NewSyncer() *Syncer { return &Syncer{mu: lwlock.NewContextMutex()} }

// Sync calls sync when its turn has come, unless refuse then returns an error: the store may
// have been closed meanwhile.
func (s *Syncer) Sync(ctx context.Context, sync func(context.Context) error, refuse func() error) error {
	err := s.attempt(ctx, sync, refuse)
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return err
}

func (s *Syncer) attempt(ctx context.Context, sync func(context.Context) error, refuse func() error) error {
	if err := s.mu.Lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	if err := refuse(); err != nil {
		return err
	}
	err := errors.New("the store's Sync panicked") // unless it returns
	defer func() {
		if err != nil && !lostNothing(ctx, err) {
			s.fail(err)
		}
	}()
	err = sync(withoutCause{ctx})
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, ctx.Err()) && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", err, cause)
	}
	return err
}

// fail keeps the first failure.
func (s *Syncer) fail(err error) {
	if !errors.Is(err, ErrSyncFailed) {
		err = fmt.Errorf("bufpool: %w: %w", ErrSyncFailed, err)
	}
	s.failure.CompareAndSwap(nil, &err)
}

// withoutCause is a context whose [context.Cause] is its Err. A cancelled call of
// net/http returns the cause. The pool could not tell that from a real failure with
// which the store had also cancelled the program's context.
type withoutCause struct{ context.Context }

func (c withoutCause) Value(key any) any { return context.WithoutCancel(c.Context).Value(key) }

// lostNothing reports whether every part of a sync's error is ctx's error or follows
// ErrNothingLost. errors.Is would also accept a real failure that was joined to such
// a part, as by a store that syncs two others.
//
//nolint:errorlint // It walks the tree itself, as the comment says.
func lostNothing(ctx context.Context, err error) bool {
	switch wrapper := err.(type) {
	case interface{ Unwrap() error }:
		return lostNothing(ctx, wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		parts := wrapper.Unwrap()
		return len(parts) == 2 && parts[0] == ErrNothingLost ||
			len(parts) > 0 && !slices.ContainsFunc(parts, func(part error) bool { return !lostNothing(ctx, part) })
	}
	return err != nil && (errors.Is(err, ErrNothingLost) || errors.Is(err, ctx.Err()))
}
