package disk

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
)

// A Fuse keeps a store's first failed sync (rule 3). The kernel may have dropped
// the pages that it could not write, so a later sync could succeed and be wrong,
// and a read could return a page older than the one written.
type Fuse struct {
	// Kind is the store's own error for a failed sync, which Err wraps.
	Kind  error
	first atomic.Pointer[error]
}

// Err returns the failure, or nil if no sync has failed.
func (f *Fuse) Err() error {
	if err := f.first.Load(); err != nil {
		return *err
	}
	return nil
}

// check records err if a sync failed with it. It returns the first failure
// recorded, or else err.
func (f *Fuse) check(err error) error {
	if IsSyncFailure(err) {
		failure := fmt.Errorf("%w: %w", f.Kind, err)
		f.first.CompareAndSwap(nil, &failure)
	}
	return cmp.Or(f.Err(), err)
}

// Unsynced knows whether an open file needs a sync. The zero value needs none.
type Unsynced struct {
	// dirty is set after each change, and cleared before a sync, under syncing.
	dirty   atomic.Bool
	syncing sync.Mutex // rule 2
}

// MarkDirty comes after a change, while the file is still open.
func (u *Unsynced) MarkDirty() { u.dirty.Store(true) }

// SyncWith calls sync, which syncs the file, if there are changes. If another
// goroutine is already syncing them it waits, and shares that one's failure.
func (u *Unsynced) SyncWith(fuse *Fuse, sync func() error) error {
	u.syncing.Lock()
	defer u.syncing.Unlock()
	if u.dirty.Swap(false) {
		return fuse.check(sync())
	}
	return fuse.Err()
}
