package filecache

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/internal/memlimit"
)

// Config describes a cache. Zero fields mean the defaults in brackets.
type Config struct {
	// Bytes is the memory for pages, rounded down to whole ones (64 MiB). Besides
	// that, read-ahead holds up to a quarter as much, or 1 MiB if that is more, and
	// each call of a source has a buffer while it lasts.
	Bytes int64
	// PageSize is the least that is read from a source, and that a file takes of the
	// cache (64 KiB; at most 64 MiB). It need not be a power of two.
	PageSize int
}

const (
	defaultBytes    = 64 << 20
	defaultPageSize = 64 << 10
	maxPageSize     = 64 << 20
)

var (
	errFileClosed  = fmt.Errorf("filecache: %w", fs.ErrClosed)
	errCacheClosed = fmt.Errorf("filecache: the cache is closed: %w", fs.ErrClosed)
)

// A Cache keeps pages of the files that are open in it. Its methods may be called
// from any goroutine.
type Cache struct {
	pages   *pages
	buffers buffers
	closing sync.Once
	_       [lwlock.CacheLine]byte

	joined, misses           atomic.Int64 // pages
	sourceCalls, sourceBytes atomic.Int64

	mu      sync.Mutex
	closed  bool
	files   map[*File]struct{}
	nextKey uint64
	windows windows
}

// New returns an empty cache. Its memory is touched when it is first used.
func New(c Config) (*Cache, error) {
	if err := errtext.InRangeOrZero("filecache: PageSize", c.PageSize, 1, maxPageSize); err != nil {
		return nil, err
	}
	bytes, pageSize := cmp.Or(c.Bytes, defaultBytes), cmp.Or(c.PageSize, defaultPageSize)
	if bytes < int64(pageSize) {
		return nil, fmt.Errorf("filecache: Bytes is %d; it must be at least PageSize, which is %d", bytes, pageSize)
	}
	if err := memlimit.Check(fmt.Sprintf("filecache: a cache of %d Bytes", bytes), uint64(bytes)); err != nil {
		return nil, err
	}
	pages, err := newPages(int(min(bytes/int64(pageSize), math.MaxInt)), pageSize)
	if err != nil {
		return nil, fmt.Errorf("filecache: Bytes is %d and PageSize is %d: %w", bytes, pageSize, err)
	}
	return &Cache{pages: pages, files: make(map[*File]struct{}), windows: newWindows(bytes, int64(pageSize))}, nil
}

// Open returns the first size bytes of source as a file. It reads nothing. Two
// files share no pages, even if they have one source. After Close it returns an
// error that wraps [fs.ErrClosed].
func (c *Cache) Open(source io.ReaderAt, size int64) (*File, error) {
	if source == nil {
		return nil, errors.New("filecache: the source is nil")
	}
	if size < 0 {
		return nil, fmt.Errorf("filecache: the size is %d; it must not be negative", size)
	}
	f := &File{pages: *c.pages, grid: newGrid(size, c.pages.pageSize), cache: c, source: source, done: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errCacheClosed
	}
	// Rule 1. Keys without gaps are what the direct table finds fastest.
	keys := uint64(f.grid.pages)
	if keys > math.MaxUint64-c.nextKey {
		return nil, fmt.Errorf("filecache: the size is %d, and one cache can open only 2^64 pages in all", size)
	}
	f.firstKey = c.nextKey
	c.nextKey += keys
	c.files[f] = struct{}{}
	return f, nil
}

// Stats counts what a cache has done since New.
type Stats struct {
	// Hits and Misses are the pages that reads have touched. A miss is one that the
	// read had to ask of the source; one that was already on its way is a hit.
	Hits, Misses int64
	// SourceCalls is the calls made of sources, and SourceBytes what they asked for.
	// Both include read-ahead, and calls that failed.
	SourceCalls, SourceBytes int64
}

// Stats returns the cache's counts. It takes time in proportion to the number of
// pages, since hits are counted beside each.
func (c *Cache) Stats() Stats {
	return Stats{
		Hits:        c.pages.hits() + c.joined.Load(),
		Misses:      c.misses.Load(),
		SourceCalls: c.sourceCalls.Load(),
		SourceBytes: c.sourceBytes.Load(),
	}
}

// Close closes every file, as [File.Close] does, and gives the memory back. It may
// be called again, and always returns nil.
func (c *Cache) Close() error {
	c.closing.Do(func() {
		c.mu.Lock()
		c.closed = true
		files := slices.Collect(maps.Keys(c.files))
		c.mu.Unlock()
		// All stop before any is waited for.
		for _, f := range files {
			f.stop()
		}
		for _, f := range files {
			f.busy.Wait()
		}
		c.pages.close()
	})
	return nil
}
