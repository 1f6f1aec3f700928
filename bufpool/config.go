package bufpool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/mapping"
)

// A Store is where pages live. The pool calls it from many goroutines, but
// never has two reads or writes of one key in flight. A method must not call
// the pool, nor keep its page or leave I/O running after it returns.
//
// A panic in a method passes to the pool's caller, and leaves nothing held. In
// the background writer there is no caller, and it ends the program.
type Store[K comparable] interface {
	// ReadPage fills the whole page with what was last written under key.
	ReadPage(ctx context.Context, key K, page []byte) error
	// WritePage stores the page. It is a copy, which the store may change, to
	// add a checksum for instance.
	WritePage(ctx context.Context, key K, page []byte) error
	// Sync makes every finished write durable. If it returns ctx's error, the
	// next Sync must cover the same writes. Any other error is final: see
	// [ErrSyncFailed].
	Sync(ctx context.Context) error
}

// Config describes a pool. Only Store is required.
type Config[K comparable] struct {
	// Frames is the number of pages that the pool holds (1,024).
	Frames int
	// PageSize is the bytes in a page (8,192). Pages lie end to end from a
	// multiple of 4,096, so the usual sizes are aligned for direct I/O.
	PageSize int
	// Store is where the pages live. Its pages must have PageSize bytes.
	Store Store[K]
	// Mapper must be empty, and is the pool's from now on. Nil means the
	// build's strategy. One with banks wants room for twice Frames: when a bank
	// is full its pages evict each other, however many frames are free.
	Mapper mapping.Shared[K]
	// FlushLog, if set, is called before each write of a page, with the highest
	// LSN that MarkDirty was given for it, and must make the caller's log
	// durable that far. If it fails, so does the write. It is called from many
	// goroutines, and must not call the pool.
	FlushLog func(ctx context.Context, lsn uint64) error
	// NoBackgroundWriter leaves all sweeping and writing to the pool's callers.
	// The order of evictions then depends only on the calls made.
	NoBackgroundWriter bool
}

const (
	defaultFrames   = 1024
	defaultPageSize = 8192
	maxPageSize     = 1 << 30
	// maxFrames keeps the headers within the address space, and twice the
	// frames within a mapper's Capacity.
	maxFrames = min(1<<29, math.MaxInt/256)
	maxMemory = min(1<<46, math.MaxInt-arena.Alignment)
)

// complete returns c with its defaults filled in, or says what is wrong with it.
func (c Config[K]) complete() (Config[K], error) {
	err := errors.Join(errtext.InRangeOrZero("bufpool: Frames", c.Frames, 1, maxFrames), errtext.InRangeOrZero("bufpool: PageSize", c.PageSize, 1, maxPageSize))
	c.Frames, c.PageSize = cmp.Or(c.Frames, defaultFrames), cmp.Or(c.PageSize, defaultPageSize)
	switch {
	case err != nil:
	case c.Frames > maxMemory/c.PageSize:
		err = fmt.Errorf("bufpool: Frames is %d and PageSize is %d; their product must be at most %d",
			c.Frames, c.PageSize, maxMemory)
	case c.Store == nil:
		err = errors.New("bufpool: Store is nil; a pool needs one")
	case c.Mapper != nil && c.Mapper.Len() != 0:
		err = fmt.Errorf("bufpool: Mapper has %d entries; it must be empty", c.Mapper.Len())
	}
	return c, err
}
