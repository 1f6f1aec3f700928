package bufpool

import (
	"context"
	"errors"

	"github.com/bufmap/bufmap/internal/disk"
)

// The errors that a caller may want to tell apart, with [errors.Is]. The
// store's and the log's errors are wrapped, and can be found the same way.
var (
	// ErrAllPinned means that at one moment callers had pinned or were viewing
	// every frame that could take the page: all of the pool's, or all of a full
	// bank's. A fetch that waits for a read holds nothing yet, and others wait for it.
	ErrAllPinned = errors.New("bufpool: every frame that could hold the page is pinned")
	// ErrDropped means that the page was dropped while it was being fetched.
	// The fetch is not repeated, since the store may still hold the old bytes.
	ErrDropped = errors.New("bufpool: the page was dropped while it was being fetched")
	// ErrDirty means that Put found the page with changes that the store has yet to get.
	ErrDirty = errors.New("bufpool: the page is dirty, and Put would lose its changes")
	// ErrSyncFailed means that a sync failed, now or earlier. The store may have
	// lost any write since the last good one, and the pool no longer has those
	// pages to write again, so every later Flush and Close fails too. Close the
	// pool and recover from the log. Packages pagefile, smgr and slru export the
	// same value.
	ErrSyncFailed = disk.ErrSyncFailed
	// ErrNothingLost is for a store's Sync to put before a cause, as in
	// fmt.Errorf("%w: %w", ErrNothingLost, cause), when it could not finish and
	// the next Sync will cover the same writes. That Flush fails, and a later one
	// may succeed.
	ErrNothingLost = disk.ErrNothingLost
	// ErrLeakedPins means that Close found pages that were not released.
	ErrLeakedPins = errors.New("bufpool: pages are still pinned")
	// ErrClosed means that Close has been called.
	ErrClosed = errors.New("bufpool: the pool is closed")
)

// interrupted reports whether a read or write ended with err because ctx did.
// That says nothing against the page or the store.
func interrupted(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)))
}
