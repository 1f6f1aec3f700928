package filecache

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lwlock"
)

// A File is a source seen through a cache. Its methods may be called from any
// goroutine.
type File struct {
	// A hit reads only this first group. The padding keeps misses' writes off its cache line.
	_        [lwlock.CacheLine]byte
	closed   atomic.Bool           // set under the cache's lock
	pool     *bufpool.Pool[uint64] // the cache's
	firstKey uint64                // the object's
	grid     grid

	cache  *Cache
	object *object
	source Source
	inner  *File         // the source again, if it is a file of the same cache
	done   chan struct{} // closed with the file
	_      [lwlock.CacheLine]byte

	busy sync.WaitGroup // for the calls that are queued or running, or are filling the pool

	// Guarded by the cache's lock.
	calls                   map[*call]struct{} // those of its source, until they are forgotten
	abandoned, runningHints int                // how many of them
	missed                  int64              // the bytes of its reads that streams have seen
	parked                  callList           // the readers' calls that its stall holds back (rule 8)
	laterHints              callList           // the hints beyond maxFileHints
}

// Size returns the size that the file was opened with.
func (f *File) Size() int64 { return f.grid.size }

func (f *File) key(page int64) uint64 { return f.firstKey + uint64(page) }

func (f *File) isCached(page int64) bool { return f.cache.pages.has(f.key(page)) }

// Close frees the file's pages for others, unless it has a name. Reads fail from then
// on, as may those under way. It cancels the calls of the source that are running and
// waits for them, and none is made after it: the source, which it leaves open, may then
// be closed. It may be called again, and always returns nil.
func (f *File) Close() error {
	f.stop()
	f.busy.Wait()
	c := f.cache
	var unreachable []span
	c.mu.Lock()
	if _, open := c.files[f]; open && !c.closed {
		unreachable = c.objects.close(f.object, &c.pages, c.listed)
	}
	delete(c.files, f)
	c.mu.Unlock()
	for _, s := range unreachable {
		// The only error is that the pool is closed.
		_ = f.pool.DropRange(context.Background(), f.key(s.from), f.key(s.to-1))
	}
	return nil
}

// stop closes the file to reads, and abandons its calls.
func (f *File) stop() {
	c := f.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.closed.Swap(true) {
		return
	}
	close(f.done)
	for cl := range f.calls {
		switch {
		case cl.phase == held && f.pagesAreDead(): // If not, it waits for the name's next file.
			cl.forget()
		case cl.phase != held && cl.stream != nil:
			f.object.closesEarly = true
		}
		cl.abandon()
	}
	c.scheduler.dispatch(nil)
}

// pagesAreDead reports whether nobody can read the file's pages again.
func (f *File) pagesAreDead() bool { return f.closed.Load() && f.object.id.name == "" }
