package filecache

import (
	"context"
	"slices"
)

// A wait is one reader's use of a call.
type wait struct {
	*call
	own    bool  // the reader made it
	joined int64 // or else the pages that it came for, which are hits if the call succeeds
}

func (w wait) isOwn() bool { return w.own }

// fetch serves the missing pages of r, with all their calls in flight at once. With an
// error it returns how many bytes at the start of r are good.
func (f *File) fetch(ctx context.Context, r request, missing []span) (int, error) {
	if err := f.lockIfOpen(ctx); err != nil {
		return 0, err
	}
	waits := f.joinOrCall(ctx, make([]wait, 0, 2), r, missing)
	f.follow(r, waits)
	for _, w := range waits {
		f.cache.noteRead(w.call, len(f.grid.part(r, w.span).p))
	}
	return f.unlockAndAwait(ctx, r, waits, false)
}

// lockIfOpen takes the cache's lock, unless no call may be made.
func (f *File) lockIfOpen(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f.cache.mu.Lock()
	if f.closed.Load() {
		f.cache.mu.Unlock()
		return errFileClosed
	}
	return nil
}

// joinOrCall appends a wait for each call that has some of the missing pages, in order.
// It makes the calls that it cannot join.
func (f *File) joinOrCall(ctx context.Context, waits []wait, r request, missing []span) []wait {
	scheduler := &f.cache.scheduler
	var page int64
	for _, s := range missing {
		for page = max(page, s.from); page < s.to; {
			cl, part := f.object.callAt(span{page, s.to})
			own := scheduler.firstCall(ctx, f, part)
			switch {
			case cl != nil && scheduler.seemsHung(cl) && (ctx.Done() == nil || !scheduler.mustWait(f, own.len())):
				f.object.unlist(cl) // There is memory for another.
			case cl != nil:
				cl.join(ctx)
				waits, page = append(waits, wait{call: cl, joined: part.len()}), cl.to
			case f.copyPage(r, page): // Rule 4: its call was retired meanwhile.
				page++
			default:
				w := f.demand(ctx, own)
				f.object.list(w.call)
				waits, page = append(waits, w), own.to
			}
		}
	}
	return waits
}

// demand makes a call for a reader.
func (f *File) demand(ctx context.Context, s span) wait {
	f.cache.misses.Add(s.len())
	cl := f.newCall(ctx, s, onDemand)
	cl.join(ctx)
	return wait{call: cl, own: true}
}

// join adds a reader to the call. The caller holds the lock.
func (cl *call) join(ctx context.Context) {
	cl.users.Add(1)
	cl.waiters++
	cl.awaited = cl.awaited || ctx.Done() == nil
	cl.file.cache.scheduler.requeue(cl)
}

// leave takes away a reader that will not wait for the result. gaveUp is whether that is
// because its context ended. The caller holds the lock.
func (cl *call) leave(gaveUp bool) {
	c := cl.file.cache
	cl.waiters--
	// Hints and windows are wanted without a reader, unless they seem to hang.
	if cl.phase == running && (gaveUp || cl.waiters == 0 && cl.purpose == onDemand) {
		cl.abandon()
	}
	if cl.waiters == 0 && (cl.abandoned || cl.purpose == onDemand) {
		cl.stop()
	}
	c.scheduler.requeue(cl)
	cl.unuse()
}

// unlockAndAwait starts the reader's calls, and copies from each when it is done. again says
// that a call which the reader joined for these pages has failed already.
func (f *File) unlockAndAwait(ctx context.Context, r request, waits []wait, again bool) (int, error) {
	c := f.cache
	// A reader that cannot give up runs one call itself, to save a hand-over.
	var mine *call
	if i := slices.IndexFunc(waits, wait.isOwn); i >= 0 && ctx.Done() == nil {
		mine = waits[i].call
	}
	runMine := c.dispatch(mine)
	c.unlock()
	if runMine {
		mine.run()
	}
	for i, w := range waits {
		part := f.grid.part(r, w.span)
		if err := f.await(ctx, part, w, again); err != nil {
			f.leaveAll(ctx, waits[i:])
			return int(part.offset - r.offset), err
		}
		w.unuse()
	}
	return len(r.p), nil
}

// leaveAll ends a read that has failed.
func (f *File) leaveAll(ctx context.Context, waits []wait) {
	c, gaveUp := f.cache, ctx.Err() != nil
	c.mu.Lock()
	if gaveUp && waits[0].phase == queued && !c.scheduler.hasFreeCall() {
		// The call that it waited behind seems to hang.
		if cl := c.scheduler.oldestInBackground(); cl != nil {
			cl.abandon()
			cl.stop()
		}
	}
	for _, w := range waits {
		w.leave(gaveUp)
	}
	c.unlock()
	// A reader without a context was held to no budget, so it must leave no call behind.
	for _, w := range waits {
		if w.own && ctx.Done() == nil {
			select {
			case <-w.done:
			case <-f.done:
			}
		}
	}
}

// await waits for a call, and serves r, which lies within it.
func (f *File) await(ctx context.Context, r request, w wait, again bool) error {
	select {
	case <-w.done:
	case <-f.done:
		return errFileClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	switch {
	case w.err == nil:
		f.cache.joined.Add(w.joined)
		copy(r.p, (*w.data)[r.offset-f.grid.start(w.from):])
		return nil
	case f.closed.Load():
		return errFileClosed
	case w.own:
		return w.err
	}
	// Rule 5.
	if err := f.lockIfOpen(ctx); err != nil {
		return err
	}
	var waits []wait
	if pages := f.grid.spanOf(r); again { // This call is not listed, since another reader's may be by now.
		waits = []wait{f.demand(ctx, pages)}
	} else {
		waits = f.joinOrCall(ctx, nil, r, []span{pages})
	}
	_, err := f.unlockAndAwait(ctx, r, waits, true)
	return err
}
