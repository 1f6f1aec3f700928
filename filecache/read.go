package filecache

import (
	"context"
	"fmt"
	"io"
)

// ReadAt implements [io.ReaderAt]. It returns [io.EOF] if offset is not before the
// end of the file, or if that end keeps it from filling p, and never otherwise.
//
// It wraps a source's error. A source that is shorter than the file's size gives
// [io.ErrUnexpectedEOF], and so does one whose error wraps io.EOF. One that panics
// gives an error with the stack, and a closed file [io/fs.ErrClosed]. A source is asked
// for whole pages, so its fault anywhere in a page fails every read of that page. No
// failure is remembered.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	// The fast path does what read would do for a part of one cached page.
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
// The calls that it waited for are abandoned, unless other readers still wait. They are
// cancelled, and later reads make new ones. An io.ReaderAt's call goes on, and is cached
// if it succeeds. While a cache's abandoned calls number 256 or hold [Config.Bytes], a file
// that has two of them makes no new call for a read whose context can end: that read
// waits. So give an io.ReaderAt that can hang a timeout.
func (f *File) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return f.read(ctx, p, offset)
}

// read copies the pages that the pool has (rule 2), and fetches the others.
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
	missing := gaps(room[:0], g.spanOf(r), g.longestCall, func(page int64) bool { return f.copyPage(r, page) })
	if len(missing) > 0 {
		if good, err := f.fetch(ctx, r, missing, 0); err != nil {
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

// A wait is one reader's use of a call.
type wait struct {
	*call
	own  bool  // the reader made it for its own pages alone, and so gets its error
	hits int64 // the pages that were already on their way
}

// sharedTries is how many shared calls may fail before a reader calls alone (rule 5).
const sharedTries = 2

// fetch serves the missing pages of r, with all their calls in flight at once. failures is
// how many shared calls for them have failed. With an error it returns how many bytes at
// the start of r are good.
func (f *File) fetch(ctx context.Context, r request, missing []span, failures int) (int, error) {
	c := f.cache
	c.mu.Lock()
	if f.closed.Load() {
		c.mu.Unlock()
		return 0, errFileClosed
	}
	if failures == 0 {
		f.readAhead(ctx, r, missing[len(missing)-1])
	}
	waits := make([]wait, 0, 2)
	if failures < sharedTries {
		waits = f.joinOrCall(ctx, waits, r, missing)
	} else {
		waits = append(waits, f.demand(ctx, missing[0]))
	}
	// A reader that cannot give up runs its first call itself, which saves a goroutine.
	var mine *call
	if len(waits) > 0 && waits[0].own && ctx.Done() == nil {
		mine = waits[0].call
	}
	c.scheduler.dispatch(mine)
	runMine := mine != nil && mine.phase == running
	c.mu.Unlock()
	if runMine {
		mine.run()
	}

	for i, w := range waits {
		part := f.grid.part(r, w.span)
		if err := f.await(ctx, part, w, failures); err != nil {
			f.leave(ctx, waits[i:])
			return int(part.offset - r.offset), err
		}
		w.unuse()
	}
	return len(r.p), nil
}

// joinOrCall appends a wait for each call that has some of the missing pages, in order.
// It makes the calls that it cannot join.
func (f *File) joinOrCall(ctx context.Context, waits []wait, r request, missing []span) []wait {
	var page int64
	for _, s := range missing {
		for page = max(page, s.from); page < s.to; {
			switch cl, part := f.callAt(span{page, s.to}); {
			case cl == nil && f.copyPage(r, page): // Its call ended meanwhile (rule 4).
				page++
			case cl == nil:
				w := f.demand(ctx, part)
				w.list()
				waits, page = append(waits, w), part.to
			case cl.phase == queued && cl.file.isStalled() && (cl.file != f || ctx.Done() == nil):
				cl.writeOff() // Rule 8 holds back that call, but not this reader.
			default:
				waits, page = append(waits, cl.join(ctx, part)), cl.to
				cl.markRead(int64(len(f.grid.part(r, cl.span).p)))
			}
		}
	}
	return waits
}

// demand makes a call for a reader.
func (f *File) demand(ctx context.Context, s span) wait {
	w := f.newCall(ctx, s, onDemand).join(ctx, s)
	w.own = true
	return w
}

// await waits for a call, and serves r, which lies within it.
func (f *File) await(ctx context.Context, r request, w wait, failures int) error {
	select {
	case <-w.done:
	case <-f.done:
		return errFileClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	switch {
	case w.err == nil:
		f.cache.joined.Add(w.hits)
		copy(r.p, (*w.data)[r.offset-f.grid.start(w.from):])
		return nil
	case f.closed.Load():
		return errFileClosed
	case w.own:
		return w.err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	_, err := f.fetch(ctx, r, []span{f.grid.spanOf(r)}, failures+1) // Rule 5.
	return err
}

// leave takes a read that has failed off its remaining calls.
func (f *File) leave(ctx context.Context, waits []wait) {
	c, gaveUp := f.cache, ctx.Err() != nil
	c.mu.Lock()
	if gaveUp && waits[0].queue == &c.scheduler.queued[onDemand] {
		c.scheduler.abandonOldestInBackground() // The read timed out behind MaxCalls.
	}
	for _, w := range waits {
		w.leave(gaveUp)
	}
	c.scheduler.dispatch(nil)
	c.mu.Unlock()
	// Rule 8 does not hold back a reader without a context, so it must leave no call behind.
	for _, w := range waits {
		if w.own && ctx.Done() == nil {
			<-w.done
		}
	}
}
