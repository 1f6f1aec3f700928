package filecache

import (
	"container/list"
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// A purpose is why a call was made.
type purpose uint8

const (
	onDemand purpose = iota
	forWindow
	forHint
	purposes
)

// A phase is how far a call has come. A call may skip phases, but never goes back.
type phase uint8

const (
	created phase = iota
	queued
	running
	abandoned // still running, and nobody wants it
	held      // it succeeded, and its pages wait to be read (rule 6)
	ended
)

// A call is one read of a source (rule 3). Its methods need the cache's lock, except for
// extent, run, cachePages and unuse.
type call struct {
	span
	file    *File // whose source it reads
	purpose purpose
	ctx     context.Context
	cancel  context.CancelFunc
	// users counts the readers that have yet to copy from data, and one more until forget.
	users atomic.Int32

	// Set before done is closed.
	data *[]byte // whole pages
	err  error
	done chan struct{}

	// Guarded by the cache's lock.
	phase   phase
	queue   *callList     // the one list that it is on, or nil
	place   *list.Element // in queue
	waiters int           // readers
	unread  int64         // the bytes that readers are still expected to ask of it
	hinted  bool          // a hint has asked for some of its pages
	stream  *stream       // which it reads ahead of, while it takes room as a window
}

// newCall queues a call, whose context has the values of ctx. The caller holds the lock,
// and the file is open.
func (f *File) newCall(ctx context.Context, s span, p purpose) *call {
	cl := &call{span: s, file: f, purpose: p, done: make(chan struct{})}
	cl.ctx, cl.cancel = context.WithCancel(context.WithoutCancel(ctx))
	cl.users.Store(1)
	f.calls[cl] = struct{}{}
	f.busy.Add(1)
	cl.move(queued, &f.cache.scheduler.queued[p])
	return cl
}

// extent returns the offsets between which the call reads.
func (cl *call) extent() (from, to int64) {
	return cl.file.grid.start(cl.from), cl.file.grid.start(cl.to)
}

// list lets readers find the call (rule 4).
func (cl *call) list() {
	for page := cl.from; page < cl.to; page++ {
		cl.file.cache.listed[cl.file.key(page)] = cl
	}
}

func (cl *call) unlist() {
	if listed := cl.file.cache.listed; listed[cl.file.key(cl.from)] == cl {
		for page := cl.from; page < cl.to; page++ {
			delete(listed, cl.file.key(page))
		}
	}
}

// callAt returns the listed call that has the first page of s, and its part of s. If
// there is none it returns as much of s as comes before the next listed call.
func (f *File) callAt(s span) (*call, span) {
	if cl := f.cache.listed[f.key(s.from)]; cl != nil {
		return cl, span{s.from, min(s.to, cl.to)}
	}
	to := s.from + 1
	for to < s.to && f.cache.listed[f.key(to)] == nil {
		to++
	}
	return nil, span{s.from, to}
}

// join adds a reader that wants a part of the call. The first reader of a queued call counts
// that part as missed, and puts the call ahead of hints and windows, or parks it (rule 8).
func (cl *call) join(ctx context.Context, part span) wait {
	f, s := cl.file, &cl.file.cache.scheduler
	cl.users.Add(1)
	switch cl.waiters++; {
	case cl.waiters > 1 || cl.phase != queued:
		return wait{call: cl, hits: part.len()}
	case ctx.Done() != nil && f.isStalled():
		s.stalled[f] = struct{}{}
		cl.move(queued, &f.parked)
	case cl.purpose != onDemand:
		cl.move(queued, &s.queued[onDemand])
	}
	f.cache.misses.Add(part.len())
	return wait{call: cl}
}

// leave takes away a reader whose read has failed. gaveUp is whether its context has ended.
func (cl *call) leave(gaveUp bool) {
	if gaveUp && cl.phase == running {
		cl.writeOff() // It may never return.
	}
	switch cl.waiters--; {
	case cl.waiters > 0:
	case cl.unread <= 0:
		cl.abandon()
	case cl.phase == queued:
		cl.move(queued, &cl.file.cache.scheduler.queued[cl.purpose])
	}
	cl.unuse()
}

// writeOff expects nothing more of a call: no reader joins it, and its stream starts afresh.
func (cl *call) writeOff() {
	cl.unlist()
	cl.unread = 0
	if s := cl.stream; s != nil {
		s.score, s.window, s.ahead, s.unseen, s.wasted = 0, 0, s.to, s.len(), 0
		cl.detach()
	}
}

// abandon ends a queued call, and cancels a running one.
func (cl *call) abandon() {
	cl.cancel()
	switch cl.phase {
	case queued:
		cl.complete(context.Canceled)
		close(cl.done)
		cl.file.busy.Done()
	case running:
		cl.writeOff()
		cl.move(abandoned, &cl.file.cache.scheduler.abandoned)
	}
}

// run reads the source, once the scheduler has started the call.
func (cl *call) run() {
	f, c := cl.file, cl.file.cache
	from, to := cl.extent()
	cl.data = c.buffers.get(int(cl.len() * f.grid.pageSize))
	err := errGoexit
	defer func() {
		// There may be no caller to hand a panic to, or many.
		if value := recover(); value != nil {
			err = fmt.Errorf("the source panicked: %v\n%s", value, debug.Stack())
		}
		if err != nil {
			err = fmt.Errorf("filecache: reading %d bytes at %d: %w", to-from, from, err)
		}
		c.mu.Lock()
		toPool := cl.complete(err)
		c.scheduler.dispatch(nil)
		c.mu.Unlock()
		if toPool {
			cl.cachePages()
		}
		close(cl.done)
		f.busy.Done()
	}()
	err = f.readSource(cl.ctx, (*cl.data)[:to-from], from)
}

// complete gives the call its result, and reports whether its pages go to the pool now.
func (cl *call) complete(err error) (toPool bool) {
	s := &cl.file.cache.scheduler
	cl.cancel()
	cl.err = err
	switch {
	case err != nil || cl.file.pagesAreDead():
		cl.forget()
	case cl.unread <= 0:
		cl.detach()
		cl.move(ended, nil)
		return true
	case cl.purpose == forHint:
		cl.move(held, &s.heldHints)
		s.makeRoomForHint(0) // A hint that a reader joined has started with or without room.
	default:
		cl.move(held, nil)
	}
	return false
}

// markRead notes bytes that a reader has asked of the call. A held call goes to the pool
// once no more are expected.
func (cl *call) markRead(bytes int64) {
	if cl.unread -= bytes; cl.unread <= 0 && cl.phase == held {
		cl.release()
	}
}

// release sends a held call's pages to the pool, in the background.
func (cl *call) release() {
	cl.detach()
	cl.move(ended, nil)
	if f := cl.file; f.closed.Load() {
		f.cache.busy.Go(cl.cachePages)
	} else {
		f.busy.Go(cl.cachePages)
	}
}

// cachePages gives the pool the pages of a call that has ended.
func (cl *call) cachePages() {
	f, c := cl.file, cl.file.cache
	c.pages.put(f.key(cl.from), *cl.data)
	c.mu.Lock()
	defer c.mu.Unlock()
	f.object.noteCached(cl.span, c.pages.frames)
	cl.forget()
}

// forget is the last step of every call. Only its readers still use it afterwards.
func (cl *call) forget() {
	cl.writeOff()
	cl.move(ended, nil)
	delete(cl.file.calls, cl)
	cl.unuse()
}

// unuse ends one use of the call's buffer.
func (cl *call) unuse() {
	if cl.users.Add(-1) == 0 && cl.data != nil {
		cl.file.cache.buffers.put(cl.data)
	}
}
