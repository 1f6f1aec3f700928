package bufpool

import (
	"context"

	"github.com/bufmap/bufmap/internal/frames"
)

// Create returns the page, pinned, zeroed and dirty, without reading it. Like
// [os.Create] it discards whatever the key held, in the pool or in the store.
// What is written under the Page's first Lock is kept even without a MarkDirty.
// The zeros may be written at any time, so the log must already allow for the
// loss of the old contents; or else use [Pool.CreateLocked].
//
// If the pool has the page, Create waits for its lock as Lock does, whatever
// becomes of ctx. The caller must not hold that lock.
func (p *Pool[K]) Create(ctx context.Context, k K) (Page[K], error) {
	return p.lookUpAndFetch(ctx, &request[K]{key: k, kind: forCreate})
}

// CreateLocked is Create and Lock in one step, so that neither a reader nor a
// write can see the page before its Unlock. The zeros count as part of the change that
// MarkDirty then records, and so take its LSN.
func (p *Pool[K]) CreateLocked(ctx context.Context, k K) (Page[K], error) {
	return p.lookUpAndFetch(ctx, &request[K]{key: k, kind: forCreateLocked})
}

// overwrite is a Create of a page that f holds. It keeps f's pin only if it returns nil.
func (p *Pool[K]) overwrite(r *request[K], f *frame) error {
	f.Lock.Lock()
	p.finishLock(f)
	if f.State().Has(frames.Dropped) { // Rule 8: the lock may have taken long.
		f.Lock.Unlock()
		p.table.Unpin(f)
		return ErrDropped
	}
	clear(p.bytes(f))
	f.MarkDirty()
	if r.kind == forCreate {
		p.markDirty(f, 0)
		f.Lock.Unlock()
	}
	return nil
}

// zero is a Create in a frame that is reading, and will then be dirty.
func (p *Pool[K]) zero(r *request[K], f *frame) {
	p.addToDirtyList(f)
	if r.kind == forCreateLocked {
		f.Lock.Lock()
	} else {
		p.changes[f.Slot].include(0)
	}
	clear(p.bytes(f))
}
