package filecache

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/lwlock"
)

// A File is a source seen through a cache. Its methods may be called from any
// goroutine.
type File struct {
	// This first group is all that a hit reads. The padding keeps it apart from what
	// misses write, here and in the neighbouring allocation.
	_        [lwlock.CacheLine]byte
	closed   atomic.Bool // set under the cache's lock
	pages    pages       // a copy of the cache's
	firstKey uint64
	grid     grid

	cache  *Cache
	source io.ReaderAt
	done   chan struct{} // closed with the file
	_      [lwlock.CacheLine]byte

	busy sync.WaitGroup // the flights that have not settled

	// Guarded by the cache's lock.
	flights []*flight // that may be joined, in order and without overlap
	streams []*stream // the latest first
	trail   []span    // covers the pages that the pool was given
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
		// This is f.pages.copy, which is too large to inline.
		if int64(len(p)) <= g.pageSize-skip && f.pages.pool.View(ended, f.key(page), func(page []byte) error {
			copy(p, page[skip:])
			return nil
		}) == nil {
			return len(p), nil
		}
	}
	return f.read(context.Background(), p, offset)
}

// ReadAtContext is ReadAt, but returns ctx's error as soon as ctx ends. A call of
// the source goes on, and its pages are cached if it succeeds, but nothing writes
// to p afterwards. Later reads do not wait for that call, in case it never returns.
// It keeps its buffer until it does, so give a source that can hang a timeout.
func (f *File) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return f.read(ctx, p, offset)
}

// maxCall is the most that is read in one round trip, but for two pages at the ends.
// It bounds a read's buffers.
const maxCall = 8 << 20

func (f *File) read(ctx context.Context, p []byte, offset int64) (int, error) {
	g := &f.grid
	switch {
	case f.closed.Load():
		return 0, errFileClosed
	case offset < 0:
		return 0, fmt.Errorf("filecache: the offset is %d; it must not be negative", offset)
	case offset >= g.size:
		return 0, io.EOF
	}
	n, wanted := 0, int(min(int64(len(p)), g.size-offset))
	for n < wanted {
		r := request{p[n:wanted], offset + int64(n)}
		if len(r.p) > maxCall {
			s := g.spanOf(r)
			r = g.part(r, span{s.from, s.from + min(s.len(), maxCall/g.pageSize+2)})
		}
		var room [4]span
		if missing := f.copyCached(r, room[:0]); len(missing) > 0 {
			if good, err := f.fetch(ctx, r, missing); err != nil {
				return n + good, err
			}
		}
		n += len(r.p)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// copyCached serves what it can of r from the pool (rule 2), and appends the rest
// to missing.
func (f *File) copyCached(r request, missing []span) []span {
	s := f.grid.spanOf(r)
	for page := s.from; page < s.to; page++ {
		switch last := len(missing) - 1; {
		case f.copyPage(r, page):
		case last >= 0 && missing[last].to == page:
			missing[last].to++
		default:
			missing = append(missing, span{page, page + 1})
		}
	}
	return missing
}

// copyPage serves one page's part of r, or reports that the pool lacks it.
func (f *File) copyPage(r request, page int64) bool {
	part := f.grid.part(r, span{page, page + 1})
	return f.pages.copy(part.p, f.key(page), int(part.offset-f.grid.start(page)))
}

func (f *File) key(page int64) uint64 { return f.firstKey + uint64(page) }

// Close frees the file's pages for others. Reads fail from then on, as may those
// under way. It waits for the calls of the source that are running, read-ahead's
// too, and none is made after it: the source, which it leaves open, may then be
// closed. It may be called again, and always returns nil.
func (f *File) Close() error {
	f.stop()
	f.busy.Wait()
	f.cache.mu.Lock()
	trail := f.trail
	f.trail, f.streams = nil, nil
	delete(f.cache.files, f)
	f.cache.mu.Unlock()
	for _, s := range trail {
		f.pages.drop(f.key(s.from), f.key(s.to))
	}
	return nil
}

// stop lets no flight start, and sees to it that each one settles.
func (f *File) stop() {
	var after errands
	f.cache.mu.Lock()
	if !f.closed.Swap(true) {
		close(f.done)
	}
	for _, fl := range f.flights {
		f.cache.windows.release(fl, &after)
	}
	f.cache.mu.Unlock()
	after.run()
}

// framesPerStep sets the length of a trail. When it is full one span replaces it,
// which may cost Close a look at every frame: so many for each flight, at most.
const framesPerStep = 64

// extendTrail notes pages that the pool was given, so that Close need not search a
// large pool for a few. The caller holds the lock.
func (f *File) extendTrail(s span) {
	last := len(f.trail) - 1
	switch {
	case last >= 0 && f.trail[last].from <= s.from && s.from <= f.trail[last].to:
		f.trail[last].to = max(f.trail[last].to, s.to)
	case len(f.trail) > f.pages.frames/framesPerStep:
		f.trail = []span{{0, f.grid.pages}}
	default:
		f.trail = append(f.trail, s)
	}
}
