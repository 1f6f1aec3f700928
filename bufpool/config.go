package bufpool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A Policy chooses the pages to evict.
type Policy int

const (
	// Adaptive learns which kinds of page are used again, and how soon, and
	// evicts those that promise the fewest hits. It is the default.
	Adaptive Policy = iota
	// Clock is PostgreSQL's clock sweep, with usage counts up to five.
	Clock
)

var policies = [...]policy.Constructor{Adaptive: policy.NewAdaptive, Clock: policy.NewClock}

// Config describes a pool. Only Store is required.
type Config[K comparable] struct {
	// Frames is the number of pages that the pool holds (1,024).
	Frames int
	// PageSize is the bytes in a page: by default what the store's PageSize
	// method says, or 8,192 if it has none. Pages lie end to end from a multiple
	// of 4,096, so the usual sizes are aligned for direct I/O.
	PageSize int
	// Store is where the pages live. Its pages must have PageSize bytes.
	Store Store[K]
	// Mapper must be empty, and is the pool's from now on. Nil means the build
	// tag's strategy, or with no tag package direct. One with banks wants room for
	// twice Frames: when a bank is full its pages evict each other, however many
	// frames are free.
	Mapper mapping.Shared[K]
	// FlushLog, if set, must make the caller's log durable up to lsn. No page is
	// written until it has returned nil for the highest LSN that MarkDirty was
	// given for that page, or a higher one. If it fails, so does the write. It is
	// called from many goroutines, and must not call the pool.
	FlushLog func(ctx context.Context, lsn uint64) error
	// DurableLSN, if set, says how far the log is durable already. Eviction then puts off
	// the pages that would force the log, for as long as they have under a quarter of the
	// pool. It is called often, from many goroutines, and must be quick and not call the pool.
	DurableLSN func() uint64
	// NoBackgroundWriter leaves all writing to the pool's callers.
	// The order of evictions then depends only on the calls made, and the store
	// is called only on the callers' goroutines, unless Concurrency is set or
	// Prefetch is called.
	NoBackgroundWriter bool

	// Policy chooses the pages to evict (Adaptive).
	Policy Policy
	// MaxFrames is the most that Resize may ask for (Frames). It also caps the
	// default of Frames.
	MaxFrames int
	// WaitForFrame makes a fetch wait its turn for a frame, as long as its context
	// allows, where it would return ErrAllPinned.
	WaitForFrame bool
	// Concurrency is the most store calls in flight for one Flush, Prewarm or ViewEach, for the
	// background writer, and for all prefetching (16; but with NoBackgroundWriter, 1 for all but the last).
	Concurrency int
	// Runs, if set, is given neighbouring pages that are read or written together. It
	// is usually Store again. The pool does not look for its methods in Store: one
	// that embeds another and overrides WritePage would be bypassed.
	Runs RunStore[K]
	// OnWriteError, if set, is told of each failed write that has no caller to
	// tell: the background writer's, and an eviction's if the fetch goes on. The
	// page stays dirty. It is called from many goroutines, and of the pool's
	// methods may call only Drop and Stats.
	OnWriteError func(K, error)
	// MissCurve makes the pool estimate how often it would miss at other sizes: see
	// [Pool.MissCurve]. It takes about 1 MiB, and a goroutine until Close.
	MissCurve bool
}

const (
	defaultFrames      = 1024
	defaultPageSize    = 8192
	defaultConcurrency = 16
	maxPageSize        = 1 << 30
	maxConcurrency     = 1 << 16
	// maxFrames keeps the headers within the address space, and twice the
	// frames within a mapper's Capacity.
	maxFrames = min(1<<29, math.MaxInt/256)
	maxMemory = min(1<<46, math.MaxInt-arena.Alignment)
	// leastOverhead is what a frame takes beside its page, with any policy and mapper.
	leastOverhead = 96
)

// complete returns c with its sizes filled in, or says what is wrong with it.
func (c Config[K]) complete() (Config[K], error) {
	pageSize := "bufpool: PageSize"
	if sized, ok := c.Store.(interface{ PageSize() int }); ok && c.PageSize == 0 {
		c.PageSize, pageSize = sized.PageSize(), "bufpool: the store's PageSize"
	}
	if err := errors.Join(
		errtext.InRangeOrZero("bufpool: Frames", c.Frames, 1, maxFrames),
		errtext.InRangeOrZero("bufpool: MaxFrames", c.MaxFrames, max(c.Frames, 1), maxFrames),
		errtext.InRangeOrZero(pageSize, c.PageSize, 1, maxPageSize),
		errtext.InRangeOrZero("bufpool: Concurrency", c.Concurrency, 1, maxConcurrency),
	); err != nil {
		return c, err
	}
	c.PageSize = cmp.Or(c.PageSize, defaultPageSize)
	c.Frames = cmp.Or(c.Frames, min(c.MaxFrames, defaultFrames), defaultFrames)
	c.MaxFrames = cmp.Or(c.MaxFrames, c.Frames)
	switch {
	case c.MaxFrames > maxMemory/c.PageSize:
		return c, fmt.Errorf("bufpool: %s is %d and PageSize is %d; their product must be at most %d",
			c.largest(), c.MaxFrames, c.PageSize, maxMemory)
	case c.Policy != Adaptive && c.Policy != Clock:
		return c, fmt.Errorf("bufpool: Policy is %d; it must be Adaptive or Clock", c.Policy)
	case c.Store == nil:
		return c, errors.New("bufpool: Store is nil; a pool needs one")
	case c.DurableLSN != nil && c.FlushLog == nil:
		return c, errors.New("bufpool: DurableLSN is set without FlushLog, so pages would be written ahead of the log")
	case c.Mapper != nil && c.Mapper.Len() != 0:
		return c, fmt.Errorf("bufpool: Mapper has %d entries; it must be empty", c.Mapper.Len())
	}
	return c, memlimit.Check(memoryNeeded(c.Frames, c.PageSize))
}

// largest names the field that gives the pool's largest size.
func (c Config[K]) largest() string {
	if c.MaxFrames > c.Frames {
		return "MaxFrames"
	}
	return "Frames"
}

// memoryNeeded names a pool's size for an error, and gives the least that it takes.
func memoryNeeded(frames, pageSize int) (what string, bytes uint64) {
	return fmt.Sprintf("bufpool: a pool of %d Frames of %d bytes", frames, pageSize), uint64(frames) * uint64(pageSize+leastOverhead)
}
