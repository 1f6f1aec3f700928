package bufpool

import (
	"context"
	"fmt"
)

// This file has the fetches that bring their page's bytes with them, and read nothing.

// Create returns the page, pinned, zeroed and dirty, without reading it. Like
// [os.Create] it discards whatever the key held, in the pool or in the store.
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

// Put caches bytes that the store already has, such as those of a read that the caller
// made itself. It copies them, and the page is clean. It counts as neither a hit nor a miss.
//
// If the pool has the page, Put waits for its read and its lock, as Create does, and
// replaces it; but for a dirty page it returns [ErrDirty]. It cannot tell which of two
// clean copies is the newer, so nobody may change the page between the caller's read and
// the Put.
func (p *Pool[K]) Put(ctx context.Context, k K, page []byte) error {
	if len(page) != p.pageSize {
		return fmt.Errorf("bufpool: Put of page %v was given %d bytes; PageSize is %d", k, len(page), p.pageSize)
	}
	pg, err := p.lookUpAndFetch(ctx, &request[K]{key: k, create: true, contents: page})
	if err == nil {
		p.awaitMove() // Rule 16: like a write, it may outdate another copy.
		pg.Release()
	}
	return err
}

// overwrite is a Create or a Put of a page that f holds. It keeps f's pin only if it
// returns nil.
func (p *Pool[K]) overwrite(r *request[K], f *frame) (err error) {
	f.lock.Lock()
	p.awaitViews(f)
	switch s := f.state(); {
	case s.has(dropped): // Rule 8: the lock may have taken long.
		err = ErrDropped
	case r.contents == nil:
		clear(p.bytes(f))
		p.markDirty(f, 0)
	case s.has(dirty | writing):
		err = fmt.Errorf("%w: page %v", ErrDirty, r.key)
	default:
		copy(p.bytes(f), r.contents)
	}
	if err != nil || !r.locked {
		f.lock.Unlock()
	}
	if err != nil {
		p.unpin(f)
	}
	return err
}
