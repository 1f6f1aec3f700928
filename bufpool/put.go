package bufpool

import (
	"bytes"
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/frames"
)

// Put caches bytes that the store already has, such as those of a read or a write that the
// caller made itself. It copies them, and the page is clean. It counts as neither a hit nor
// a miss.
//
// The bytes may be older than a change that the pool has written. So Put reads the page from
// the store instead if the pool's copy differs from them, or if the pool has no copy and may
// have written one. A pool that has written some tens of thousands of pages may have written any.
//
// If the pool has the page, Put waits for its read and its lock, as Create does. For a dirty
// page it returns [ErrDirty]. After any error the pool's copy is as it was.
func (p *Pool[K]) Put(ctx context.Context, k K, page []byte) error {
	if len(page) != p.config.PageSize {
		return fmt.Errorf("bufpool: Put of page %v was given %d bytes; PageSize is %d", k, len(page), p.config.PageSize)
	}
	pg, err := p.lookUpAndFetch(ctx, &request[K]{key: k, kind: forPut, contents: page})
	if err == nil {
		p.awaitMove() // Rule 16: like a write, it may outdate another copy.
		pg.Release()
	}
	return err
}

// reconcile is a Put of a page that f holds. It keeps f's pin only if it returns nil.
func (p *Pool[K]) reconcile(ctx context.Context, r *request[K], f *frame) (err error) {
	f.Lock.Lock()
	p.table.RevokeBias(f, true)
	returned := false // or else the store panicked
	defer func() {
		f.Lock.Unlock()
		if err != nil || !returned {
			p.table.Unpin(f)
		}
	}()
	switch s := f.State(); {
	case s.Has(frames.Dropped): // Rule 8: the lock may have taken long.
		err = ErrDropped
	case s.Has(frames.Dirty | frames.Writing):
		err = fmt.Errorf("%w: page %v", ErrDirty, r.key)
	case !bytes.Equal(p.bytes(f), r.contents):
		err = p.reread(ctx, r.key, f)
	}
	returned = true
	return err
}

// reread replaces the page of f, which is clean, pinned and locked, with the store's. It does
// not drop the page, since others may have pinned it to change it next.
func (p *Pool[K]) reread(ctx context.Context, k K, f *frame) error {
	if !f.BeginReread() {
		return ErrDropped
	}
	defer p.table.EndRead(f, 0)
	page := p.copies.Get().(*[]byte) // A read that fails may leave anything in it.
	defer p.copies.Put(page)
	if err := p.config.Store.ReadPage(ctx, k, *page); err != nil {
		return fmt.Errorf("bufpool: reading page %v: %w", k, err)
	}
	copy(p.bytes(f), *page)
	return nil
}
