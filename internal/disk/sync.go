package disk

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
)

// A StickyError keeps a store's first failed sync (rule 3). The kernel may have dropped
// the pages that it could not write, so a later sync could succeed and be wrong,
// and a read could return a page older than the one written.
type StickyError struct{ first atomic.Pointer[error] }

// Err returns the failure, which wraps [ErrSyncFailed], or nil if no sync has failed.
func (s *StickyError) Err() error {
	if err := s.first.Load(); err != nil {
		return *err
	}
	return nil
}

// check records err if a sync failed with it. It returns the first failure
// recorded, or else err.
func (s *StickyError) check(err error) error {
	if IsSyncFailure(err) {
		failure := fmt.Errorf("%w: %w", ErrSyncFailed, err)
		s.first.CompareAndSwap(nil, &failure)
	}
	return cmp.Or(s.Err(), err)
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
func (u *Unsynced) SyncWith(syncErr *StickyError, sync func() error) error {
	u.syncing.Lock()
	defer u.syncing.Unlock()
	if u.dirty.Swap(false) {
		return syncErr.check(sync())
	}
	return syncErr.Err()
}
