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
	// Bytes is the memory for pages, rounded down to whole ones (64 MiB). Calls of sources
	// have buffers besides: hints up to three quarters of this size, read-ahead a quarter (at
	// least three windows or 1 MiB), and abandoned calls as [File.ReadAtContext] says.
	Bytes int64
	// PageSize is the least that is read from a source, and that a file takes of the
	// cache (64 KiB; at most 64 MiB). It need not be a power of two.
	PageSize int
	// MaxCalls is the most calls of sources at once (no limit on readers' calls, and 256
	// each for hints and read-ahead). Readers go first. A call that hangs keeps its place. A
	// source that wraps a file of the same cache takes one call and waits for another, so a
	// limit may deadlock it. A source that is such a file takes none.
	MaxCalls int
	// ReadAhead is the bytes of the largest window of read-ahead (a twelfth of Bytes, but
	// from 256 KiB to 8 MiB). A window is whole pages, at least one, and at most a third
	// of Bytes. A negative number turns read-ahead off.
	ReadAhead int64
}

const (
	defaultBytes    = 64 << 20
	defaultPageSize = 64 << 10
	maxPageSize     = 64 << 20
)

var (
	errNilSource   = errors.New("filecache: the source is nil")
	errGoexit      = errors.New("the source ended its goroutine")
	errFileClosed  = fmt.Errorf("filecache: %w", fs.ErrClosed)
	errCacheClosed = fmt.Errorf("filecache: the cache is closed: %w", fs.ErrClosed)
)

// A Cache keeps pages of the files that are opened in it. Its methods may be called
// from any goroutine.
type Cache struct {
	pages   pages
	buffers buffers
	closing sync.Once
	_       [lwlock.CacheLine]byte

	joined, misses           atomic.Int64 // pages
	sourceCalls, sourceBytes atomic.Int64

	busy sync.WaitGroup // for the calls of closed files that are filling the pool

	mu        sync.Mutex
	closed    bool
	files     map[*File]struct{}
	objects   objects
	listed    map[uint64]*call // the calls that may be joined, by the key of each page (rule 4)
	scheduler scheduler
	windows   windows
}

// New returns an empty cache. Its memory is touched when it is first used.
func New(c Config) (*Cache, error) {
	if err := errtext.InRangeOrZero("filecache: PageSize", c.PageSize, 1, maxPageSize); err != nil {
		return nil, err
	}
	if c.MaxCalls < 0 {
		return nil, fmt.Errorf("filecache: MaxCalls is %d; it must not be negative", c.MaxCalls)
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
	budget := int64(pages.frames)
	hintRoom := budget - budget/roomShare
	return &Cache{
		pages:     pages,
		files:     make(map[*File]struct{}),
		objects:   objects{named: make(map[objectID]*object)},
		listed:    make(map[uint64]*call),
		scheduler: scheduler{stalled: make(map[*File]struct{}), maxCalls: cmp.Or(c.MaxCalls, math.MaxInt), budget: budget, hintRoom: hintRoom},
		windows:   newWindows(c.ReadAhead, bytes, int64(pageSize), hintRoom),
	}, nil
}

// Open returns the first size bytes of source as a file. It reads nothing. Two
// files share no pages, even if they have one source. After Close it returns an
// error that wraps [fs.ErrClosed].
func (c *Cache) Open(source io.ReaderAt, size int64) (*File, error) {
	switch source := source.(type) {
	case nil:
		return nil, errNilSource
	case *File:
		return c.OpenSource("", source, size)
	}
	return c.OpenSource("", uncancellable{source}, size)
}

// OpenSource is Open for a source that can be cancelled, and that may have a name.
//
// A name stands for one version of one object. Files of the same name and size share
// their pages and read-ahead, which outlive Close, and their calls in flight. An empty name
// shares nothing. A source that wraps a file of this cache needs another name than that file's.
func (c *Cache) OpenSource(name string, source Source, size int64) (*File, error) {
	if source == nil {
		return nil, errNilSource
	}
	if size < 0 {
		return nil, fmt.Errorf("filecache: the size is %d; it must not be negative", size)
	}
	id := objectID{name, size}
	f := &File{pool: c.pages.pool, grid: newGrid(size, c.pages.pageSize), cache: c, source: source, done: make(chan struct{})}
	if inner, _ := source.(*File); inner != nil && inner.cache == c {
		f.inner = inner
	}
	for below := f.inner; below != nil; below = below.inner {
		if below.object.id == id {
			id.name = "" // Or else that file would join the call that is reading it.
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errCacheClosed
	}
	var err error
	if f.object, err = c.objects.open(id, uint64(f.grid.pages)); err != nil {
		return nil, err
	}
	f.firstKey, f.calls = f.object.firstKey, make(map[*call]struct{})
	c.files[f] = struct{}{}
	return f, nil
}

// Stats counts what a cache has done since New.
type Stats struct {
	// Hits and Misses are the pages that reads have touched. A miss is one that the
	// read had to ask of the source; one that was already on its way is a hit.
	Hits, Misses int64
	// SourceCalls is the calls made of sources, and SourceBytes what they asked for.
	// Both include read-ahead, hints, and calls that failed.
	SourceCalls, SourceBytes int64
}

// Stats returns the cache's counts. It takes time in proportion to the number of
// pages, since hits are counted beside each.
func (c *Cache) Stats() Stats {
	return Stats{
		Hits:        c.pages.pool.Stats().Hits + c.joined.Load(),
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
		// Cancel all calls before waiting for any, since one file may be reading another.
		for _, f := range files {
			f.stop()
		}
		for _, f := range files {
			f.busy.Wait()
		}
		c.mu.Lock()
		for _, cl := range c.listed {
			if cl.phase == held {
				cl.forget()
			}
		}
		c.mu.Unlock()
		c.busy.Wait()
		// No page is dirty, so this fails only for those that a read is copying just now.
		// It frees all the others, and leaves these to the collector.
		_ = c.pages.pool.Close()
	})
	return nil
}
