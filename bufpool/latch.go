package bufpool

import (
	"context"

	"github.com/bufmap/bufmap/internal/lwlock"
)

// A frame's lock knows nothing of viewers or of contexts. This file adds both.

// lock locks f, which is pinned, for writing.
func (p *Pool[K]) lock(f *frame) {
	f.lock.Lock()
	p.clearTheWay(f)
}

// unlock undoes lock.
func (p *Pool[K]) unlock(f *frame) {
	if f.lock.Unlock(); f.state().isWanted() {
		p.wake(f)
	}
}

// spinsForViewers is how often a writer looks at the board before it sleeps. Most
// views are over in less time than it takes to park a goroutine.
const spinsForViewers = 4

// clearTheWay follows the taking of f's lock, if f is open or wanted. Like the
// lock's own, its waits have no way out.
func (p *Pool[K]) clearTheWay(f *frame) {
	for f.state().isWanted() {
		p.unlock(f)
		_ = p.waitWhile(context.Background(), f, state.isWanted)
		f.lock.Lock()
	}
	if !f.state().any(open) {
		return
	}
	f.closeToViewers() // Rule 13.
	var backoff lwlock.Backoff
	for range spinsForViewers {
		if !p.board.has(f) {
			return
		}
		backoff.Wait()
	}
	_ = p.waitWhile(context.Background(), f, func(state) bool { return p.board.has(f) })
}

func (f *frame) closeToViewers() { f.update(func(s state) state { return s&^open | contested }) }

// tryLock is lock, unless that would have to wait.
func (p *Pool[K]) tryLock(f *frame) bool {
	if f.state().isWanted() || !f.lock.TryLock() {
		return false
	}
	if f.state().any(open) {
		if f.closeToViewers(); p.board.has(f) {
			f.raise(open) // Rule 12: the post is still there.
			p.unlock(f)
			return false
		}
	}
	return true
}

// rlock read-locks f for a flush, unless ctx ends first. One cannot leave the
// lock's queue, so it stays outside, and tries whenever a writer leaves. Writers
// that come meanwhile stand back, so they cannot starve it.
func (p *Pool[K]) rlock(ctx context.Context, f *frame) error {
	if f.lock.TryRLockAhead() {
		return nil
	}
	defer p.finish(f, wanted)
	return p.waitWhile(ctx, f, func(state) bool {
		f.raise(wanted) // again, since another flush may have lowered it
		return !f.lock.TryRLockAhead()
	})
}
