package filecache

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lwlock"
)

// A File is a source seen through a cache. Its methods may be called from any
// goroutine.
type File struct {
	// This first group is all that a hit reads. The padding keeps it apart from what
	// misses write, here and in the neighbouring allocation.
	_        [lwlock.CacheLine]byte
	closed   atomic.Bool           // set under the cache's lock
	pool     *bufpool.Pool[uint64] // the cache's
	firstKey uint64                // the object's
	grid     grid

	cache  *Cache
	object *object
	source Source
	inner  *File         // the source again, if it is a file of the same cache
	serial uint64        // counts the cache's files in the order of their opening
	done   chan struct{} // closed with the file
	_      [lwlock.CacheLine]byte

	busy sync.WaitGroup // for calls

	// Guarded by the cache's lock.
	calls   map[*call]struct{} // those of its source that are not retired
	streams streams
}

// Size returns the size that the file was opened with.
func (f *File) Size() int64 { return f.grid.size }

// ReadAt implements [io.ReaderAt]. It returns [io.EOF] if offset is not before the
// end of the file, or if that end keeps it from filling p, and never otherwise.
//
// It wraps a source's error. A source that is shorter than the file's size gives
// [io.ErrUnexpectedEOF], and so does one whose error wraps io.EOF. One that panics
// gives an error with the stack, and a closed file [io/fs.ErrClosed]. A source is asked
// for whole pages, so its fault anywhere in a page fails every read of that page. No
// failure is remembered.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	// What read would do for a part of one cached page, without the preparations.
	if g := &f.grid; offset >= 0 && len(p) > 0 && int64(len(p)) <= g.size-offset && !f.closed.Load() {
		page := g.pageAt(offset)
		skip := offset - page*g.pageSize
		if int64(len(p)) <= g.pageSize-skip && f.pool.TryView(f.key(page), func(page []byte) { copy(p, page[skip:]) }) {
			return len(p), nil
		}
	}
	return f.read(context.Background(), p, offset)
}

// ReadAtContext is ReadAt, but returns ctx's error as soon as ctx ends. Nothing writes
// to p afterwards, and no other reader fails by it.
//
// The calls that it waited for are cancelled unless others still wait. One that goes
// on, as an io.ReaderAt's must, is cached if it succeeds. Later reads make a new call,
// in case it never returns, as long as the buffers of such calls fit in [Config.Bytes].
// Beyond that, reads that have a context wait for one of them to return. So give a
// source that can hang, and cannot be cancelled, a timeout.
func (f *File) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return f.read(ctx, p, offset)
}

func (f *File) read(ctx context.Context, p []byte, offset int64) (int, error) {
	g := &f.grid
	switch {
	case f.closed.Load():
		return 0, errFileClosed
	case offset < 0:
		return 0, fmt.Errorf("filecache: the offset is %d; it must not be negative", offset)
	case offset >= g.size:
		return 0, io.EOF
	case len(p) == 0:
		return 0, nil
	}
	r := request{p[:min(int64(len(p)), g.size-offset)], offset}
	var room [4]span
	// Rule 2.
	missing := gaps(room[:0], g.spanOf(r), g.longestCall, func(page int64) bool { return f.copyPage(r, page) })
	if len(missing) > 0 {
		if good, err := f.fetch(ctx, r, missing); err != nil {
			return good, err
		}
	}
	if len(r.p) < len(p) {
		return len(r.p), io.EOF
	}
	return len(p), nil
}

// copyPage serves one page's part of r, or reports that the pool lacks it.
func (f *File) copyPage(r request, page int64) bool {
	part := f.grid.part(r, span{page, page + 1})
	skip := part.offset - f.grid.start(page)
	return f.pool.TryView(f.key(page), func(page []byte) { copy(part.p, page[skip:]) })
}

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
		unreachable = c.objects.close(f.object, &c.pages)
	}
	delete(c.files, f)
	c.mu.Unlock()
	for _, s := range unreachable {
		// The only error is that the pool is closed.
		_ = f.pool.DropRange(context.Background(), f.key(s.from), f.key(s.to-1))
	}
	return nil
}

// stop lets no call start, and sees to it that each one is retired.
func (f *File) stop() {
	f.cache.mu.Lock()
	defer f.cache.unlock()
	if f.closed.Swap(true) {
		return
	}
	close(f.done)
	for cl := range f.calls {
		f.cache.release(cl)
		cl.stop()
		if cl.phase == running {
			f.object.unlist(cl) // Other files are not to join it.
		}
	}
	f.streams = streams{}
}
