package slru

import "github.com/bufmap/bufmap/internal/slrucore"

const (
	// PageSize is the number of bytes in a page: 8,192.
	PageSize = slrucore.PageSize
	// SegmentPages is the number of pages in a full segment file: 32.
	SegmentPages = slrucore.SegmentPages
)

// Config describes a cache. Only Dir is required.
type Config struct {
	// Dir is the folder of the segment files. Open creates it if need be.
	Dir string
	// Buffers is the number of pages cached: a multiple of BankSize, at most
	// 131,072. Zero means 1,024, rounded to whole banks. A buffer takes memory
	// only once it is used.
	Buffers int
	// BankSize is the number of buffers in a bank, at least 2. Zero means 16.
	BankSize int
	// Locks is the number of locks that the banks share, at most one for each
	// bank. Zero means one for each.
	Locks int
	// Precedes reports whether page a is older than page b, for Open and
	// Truncate. Nil means a < b. Where page numbers wrap round, neither of two
	// pages half a circle apart may precede the other. It is called from many
	// goroutines, under locks, and must depend on its arguments alone.
	Precedes func(a, b int64) bool
	// LongNames names segment files by 15 hexadecimal digits, not 4 to 6, and
	// so allows page numbers from 1<<29 up.
	LongNames bool
	// ReadOnly refuses Zero, Update and Truncate, takes no lock, and leaves the
	// folder as it is. The folder must exist. A cached page does not follow
	// another writer's changes: open the folder again to see them.
	ReadOnly bool
	// Recovery makes a missing page read as zeros, for replaying a log that
	// mentions pages which have since been truncated.
	Recovery bool
}

// A Cache holds some of the pages of one folder in memory.
type Cache struct{ engine *slrucore.Cache }

// Open returns an empty cache. Its latest page is the last one of the folder's newest
// segment, in the order of Precedes. An empty folder has none.
func Open(c Config) (*Cache, error) {
	engine, err := slrucore.Open(slrucore.Config{
		Dir: c.Dir, Buffers: c.Buffers, BankSize: c.BankSize, Locks: c.Locks, Precedes: c.Precedes,
		LongNames: c.LongNames, ReadOnly: c.ReadOnly, Recovery: c.Recovery,
	})
	if err != nil {
		return nil, err
	}
	return &Cache{engine}, nil
}

// Zero creates a page of zeros, in place of any page of that number, and makes
// it the latest. Once it is written, the pages below it in its segment exist
// too: those never created read as zeros.
func (c *Cache) Zero(page int64) error { return c.engine.Zero(page) }

// SetLatest names the latest page without reading or changing it, as a replay does
// when it knows better than the files. A negative number means that there is none.
func (c *Cache) SetLatest(page int64) { c.engine.SetLatest(page) }

// View calls read with the page's bytes, which it must not change. A hit takes
// a shared lock and allocates nothing. A miss may have to write another page to
// make room, and fails if that does. With an error, read has not been called.
func (c *Cache) View(page int64, read func(page []byte)) error { return c.engine.View(page, read) }

// Update is View under an exclusive lock, for a function that changes the page.
// If change panics, what it has changed so far stays.
func (c *Cache) Update(page int64, change func(page []byte)) error {
	return c.engine.Update(page, change)
}

// Truncate durably removes the segments whose pages all precede cutoff, with
// their cached pages and unwritten changes. Every other page is kept, even one
// that precedes cutoff. It returns [ErrCutsLatest], and removes nothing, if the
// latest page precedes cutoff. Files go oldest first; if one cannot be removed,
// it and the later ones stay whole.
func (c *Cache) Truncate(cutoff int64) error { return c.engine.Truncate(cutoff) }

// Flush makes every change made before the call durable, with the names of new
// files. If some pages cannot be written it saves the others, and returns the
// first error. Views and updates go on meanwhile.
func (c *Cache) Flush() error { return c.engine.Flush() }

// Close waits for I/O in progress, flushes, and closes the files. If a page
// cannot be written, Close returns the error and the cache stays open, holding
// the page and the folder's lock: call Close again, or drop the cache to give up.
// Until it next writes, an Open in this process takes the lock over, and then this
// cache's writes fail with [ErrLocked] for good.
// After [ErrSyncFailed] the cache is closed regardless. Closing a closed cache
// returns what closing it did.
func (c *Cache) Close() error { return c.engine.Close() }

// Stats counts a cache's work since Open. Failed calls are not counted.
type Stats struct {
	// Hits is the number of views and updates that needed no read of their own.
	Hits int64
	// Reads is the number of those that did.
	Reads int64
	// Writes is the number of pages written, by eviction or by a flush.
	Writes int64
}

// Stats returns the counters. It takes no lock, so while other calls run the
// three are not of one instant.
func (c *Cache) Stats() Stats { return Stats(c.engine.Stats()) }
