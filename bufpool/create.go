package bufpool

import "context"

// Create returns the page, pinned, zeroed and dirty, without reading it. Like
// [os.Create] it discards whatever the key held, in the pool or in the store.
// What is written under the Page's first Lock is kept even without a MarkDirty.
// The zeros may be written at any time, so the log must already allow for the
// loss of the old contents; or else use [Pool.CreateLocked].
//
// If the pool has the page, Create waits for its lock as Lock does, whatever
// becomes of ctx. The caller must not hold that lock.
func (p *Pool[K]) Create(ctx context.Context, k K) (Page[K], error) {
	return p.lookUpAndFetch(ctx, &request[K]{key: k, create: true})
}

// CreateLocked is Create and Lock in one step, so that neither a reader nor a
// write can see the page before its Unlock.
func (p *Pool[K]) CreateLocked(ctx context.Context, k K) (Page[K], error) {
	return p.lookUpAndFetch(ctx, &request[K]{key: k, create: true, locked: true})
}

// overwrite is a Create of a page that f holds. It keeps f's pin only if it returns nil.
func (p *Pool[K]) overwrite(r *request[K], f *frame) error {
	p.lock(f)
	if f.state().has(dropped) { // Rule 8: the lock may have taken long.
		f.lock.Unlock()
		p.unpin(f)
		return ErrDropped
	}
	clear(p.bytes(f))
	p.markDirty(f, 0)
	if !r.locked {
		f.lock.Unlock()
	}
	return nil
}
