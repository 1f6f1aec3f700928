package bufpool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// A closer is the state of Close.
type closer struct {
	begun atomic.Bool

	mu   sync.Mutex
	done bool // a Close has returned nil
}

// Close stops the background writer and flushes. It leaves the store open. From
// then on fetches, drops and Flush return [ErrClosed], as may those under way.
// Once Close has returned nil the pool never calls the store or the log again.
//
// If pages are still pinned Close returns [ErrLeakedPins], and writes them too
// unless they are locked. A Close that fails discards nothing and may be called
// again. After one that succeeds, Close does nothing.
func (p *Pool[K]) Close() error {
	p.closing.mu.Lock()
	defer p.closing.mu.Unlock()
	if p.closing.done {
		return nil
	}
	p.closing.begun.Store(true)
	p.stopWriter()
	// Pins are counted before the flush: one released between the two could
	// otherwise hide a change that the flush had missed.
	leaks := p.closeFrames()
	ctx, never := context.Background(), func() bool { return false }
	err := errors.Join(leaks, p.writeAll(ctx, rlockAtClose), p.syncs.sync(ctx, p.store.Sync, never))
	p.closing.done = err == nil
	return err
}

// closeFrames shuts each frame to new pins, and reports those that it has.
func (p *Pool[K]) closeFrames() error {
	const maxNamed = 8
	var named []K
	pins, pages := 0, 0
	for i := range p.frames {
		f := &p.frames[i]
		s := f.raise(closed)
		if s.pins() == 0 {
			continue
		}
		pins, pages = pins+s.pins(), pages+1
		if len(named) < maxNamed {
			if k, ok := p.keyOf(f); ok {
				named = append(named, k)
			}
		}
	}
	if pins == 0 {
		return nil
	}
	return fmt.Errorf("%w: pins: %d, pages: %d, among them %v", ErrLeakedPins, pins, pages, named)
}

// rlockAtClose does not wait, since a leaked lock is never unlocked.
func rlockAtClose(_ context.Context, f *frame) error {
	if !f.lock.TryRLock() {
		return errors.New("bufpool: a dirty page is still locked, and was not written")
	}
	return nil
}
