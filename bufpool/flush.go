package bufpool

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// Flush writes every page that was dirty when it was called, then syncs the
// store. If it returns nil those changes are durable. Other goroutines may go
// on changing pages meanwhile.
//
// A page that cannot be written stays dirty; Flush goes on to write and sync the
// rest, and returns the first such error. It waits for the lock of a dirty page,
// so the caller must hold no page lock.
func (p *Pool[K]) Flush(ctx context.Context) error {
	if p.closing.begun.Load() {
		return ErrClosed
	}
	return errors.Join(p.writeAll(ctx, rlock), p.syncs.sync(ctx, p.store.Sync, p.closing.begun.Load))
}

// A locker read-locks a frame, or says why it did not.
type locker func(context.Context, *frame) error

// writeAll writes every dirty page that it can.
func (p *Pool[K]) writeAll(ctx context.Context, lock locker) error {
	var first error
	failed := 0
	for i := range p.frames {
		err := p.flushFrame(ctx, &p.frames[i], lock)
		if err == nil {
			continue
		}
		if failed++; failed == 1 {
			first = err
		}
		if ctx.Err() != nil {
			break
		}
	}
	if failed > 1 {
		first = fmt.Errorf("%w (and %d more pages were not written)", first, failed-1)
	}
	return first
}

// flushFrame returns nil once the store has every change that f has now.
func (p *Pool[K]) flushFrame(ctx context.Context, f *frame, lock locker) error {
	for {
		s := f.state()
		if s.isWriting() {
			// Rule 9. That write may fail, or have copied too early, so the
			// state is looked at again.
			if err := p.waitWhile(ctx, f, state.isWriting); err != nil {
				return err
			}
			continue
		}
		if !s.unwritten() {
			return nil
		}
		if err := lock(ctx, f); err != nil {
			return err
		}
		if wrote, err := p.writeAndUnlock(ctx, f); wrote || err != nil {
			return err
		}
	}
}

// rlock read-locks f unless ctx ends first.
func rlock(ctx context.Context, f *frame) error {
	if err := ctx.Err(); err != nil || f.lock.TryRLock() {
		return err
	}
	// A lock cannot be waited for in a select, so a goroutine waits instead.
	locked := make(chan struct{})
	go func() {
		f.lock.RLock()
		select {
		case locked <- struct{}{}:
		case <-ctx.Done():
			f.lock.RUnlock()
		}
	}()
	return receive(ctx, locked)
}

// A syncer runs syncs one at a time and remembers a failure. A kernel reports a
// lost write to one fsync only, so another beside it or after it would succeed.
type syncer struct {
	// turn is a lock that can be waited for in a select.
	turn    chan struct{}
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
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-s.turn }()
	if overtaken() {
		return ErrClosed
	}
	err := errors.New("the store's Sync panicked") // unless it returns
	defer func() {
		if err != nil && !gaveUp(ctx, err) {
			failure := fmt.Errorf("%w: %w", ErrSyncFailed, err)
			s.failure.CompareAndSwap(nil, &failure)
		}
	}()
	err = sync(ctx)
	return err
}

// gaveUp reports whether err is ctx's error and nothing else. errors.Is would
// also accept a real failure that was joined to it.
func gaveUp(ctx context.Context, err error) bool {
	for inner := errors.Unwrap(err); inner != nil; inner = errors.Unwrap(err) {
		err = inner
	}
	return ctx.Err() != nil && err == ctx.Err() //nolint:errorlint // As the comment says.
}
