package bufpool

import (
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/key"
)

// load fills f, which is pinned and loading, on the caller's goroutine. It keeps
// the pin only if it returns f.
func (p *Pool[K]) load(ctx context.Context, r request[K], f *frame) (loaded *frame, err error) {
	var outcome state
	// Deferred, so that a store that panics strands no waiter.
	defer func() {
		s := p.endIO(f, loading, outcome)
		if loaded != nil && s.any(dead) {
			loaded, err = nil, ErrDropped
			if r.locked {
				p.unlock(f)
			}
		}
		if loaded == nil {
			p.unpin(f)
		}
	}()
	switch {
	case f.state().any(closed):
		return nil, ErrClosed
	case r.create:
		if r.locked {
			p.lock(f)
		}
		p.zero(f)
		outcome = valid | dirty
	default:
		p.counts.misses.Add(1)
		if err := p.readPage(ctx, f); err != nil {
			return nil, err
		}
		outcome = valid
	}
	return f, nil
}

// readPage fills f, which is loading, and tells its waiters if the store fails.
func (p *Pool[K]) readPage(ctx context.Context, f *frame) error {
	k := key.From[K](f.key)
	err := p.store.ReadPage(ctx, k, p.bytes(f))
	if err == nil {
		return nil
	}
	err = fmt.Errorf("bufpool: reading page %v: %w", k, err)
	if !interrupted(ctx, err) {
		p.vigils.fail(f, err)
	}
	return err
}
