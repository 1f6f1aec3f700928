package bufpool

import "context"

// A Store is where pages live. The pool calls it from many goroutines, but
// never has two reads or writes of one key in flight. A method must not call
// the pool, nor keep its page or leave I/O running after it returns.
//
// A panic in a method passes to the pool's caller, and leaves nothing held. In the
// background writer or a prefetch there is no caller, and it ends the program.
type Store[K comparable] interface {
	// ReadPage fills the whole page with what was last written under key.
	ReadPage(ctx context.Context, key K, page []byte) error
	// WritePage stores the page. It is a copy, which the store may change, to
	// add a checksum for instance.
	WritePage(ctx context.Context, key K, page []byte) error
	// Sync makes every finished write durable. If it returns ctx's error, or one
	// that wraps [ErrNothingLost], the next Sync must cover the same writes. Any
	// other error is final: see [ErrSyncFailed].
	Sync(ctx context.Context) error
}

// A RunStore moves a run in one call: pages whose keys count up by one in their
// last number, from first. Its methods have the duties of a [Store]'s, for each
// page. After an error the pool takes none of the run as read or written. It
// writes the pages again one by one, and reads each when it is fetched.
type RunStore[K comparable] interface {
	ReadPages(ctx context.Context, first K, pages [][]byte) error
	WritePages(ctx context.Context, first K, pages [][]byte) error
}
