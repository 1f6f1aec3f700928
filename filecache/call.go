package filecache

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// A purpose is why a call was made.
type purpose uint8

const (
	onDemand purpose = iota
	forHint
	forWindow
)

// A phase is how far a call has come. It is retired some time after the last.
type phase uint8

const (
	queued phase = iota
	running
	completed
)

// A call is one read of a source (rule 3).
type call struct {
	span
	file    *File // whose source it reads
	purpose purpose
	ctx     context.Context
	cancel  context.CancelFunc
	// users is the readers that have yet to copy from it, and one until it is retired.
	users atomic.Int32

	// Set before done is closed.
	data *[]byte // whole pages
	err  error
	done chan struct{}

	// Guarded by the cache's lock.
	phase     phase
	waiters   int  // readers, until it is completed
	awaited   bool // one of them has no context, and so will stay
	abandoned bool
	hinted    bool // a hint has asked for some of its pages

	queue   *list.List    // the scheduler's, while it is queued
	place   *list.Element // there, then among those running, and then among the cache's readyHints
	charged bool          // it counts against the scheduler's budget

	held   bool    // back from the pool (rule 6)
	unread int64   // the bytes to be read from it before it is released
	stream *stream // if it is held as a window
}

// newCall queues a call, whose context has the values of ctx. The caller holds the lock,
// and the file is open.
func (f *File) newCall(ctx context.Context, s span, p purpose) *call {
	cl := &call{span: s, file: f, purpose: p, done: make(chan struct{})}
	cl.ctx, cl.cancel = context.WithCancel(context.WithoutCancel(ctx))
	cl.users.Store(1)
	if f.calls == nil {
		f.calls = make(map[*call]struct{})
	}
	f.calls[cl] = struct{}{}
	f.busy.Add(1)
	f.cache.scheduler.add(cl)
	return cl
}

// extent returns the offsets between which the call reads.
func (cl *call) extent() (from, to int64) {
	return cl.file.grid.start(cl.from), cl.file.grid.start(cl.to)
}

var errGoexit = errors.New("the source ended its goroutine")

// run reads the source, once the scheduler allows it.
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
		cl.complete(err)
		c.unlock()
		close(cl.done)
	}()
	err = f.readSource(cl.ctx, (*cl.data)[:to-from], from)
}

// complete gives the call its result. The caller holds the lock, and closes done.
func (cl *call) complete(err error) {
	c := cl.file.cache
	c.scheduler.remove(cl)
	cl.cancel()
	if err != nil {
		c.writeOff(cl)
		cl.file.object.unlist(cl)
	}
	cl.phase, cl.err = completed, err
	switch {
	case !cl.held:
		c.completed = append(c.completed, cl)
	case cl.stream == nil:
		cl.place = c.readyHints.PushBack(cl)
	}
}

// abandon writes off a running call, which may never return. The caller holds the lock.
func (cl *call) abandon() {
	cl.file.cache.scheduler.abandon(cl)
	cl.file.cache.writeOff(cl)
}

// stop ends a call that is not wanted, as soon as that can be. The caller holds the lock.
func (cl *call) stop() {
	cl.cancel()
	if cl.phase == queued {
		cl.complete(context.Canceled)
		close(cl.done)
	}
}

// retire gives the pool the pages of a call that is completed and not held.
func (cl *call) retire() {
	f, c := cl.file, cl.file.cache
	keep := cl.err == nil && (f.object.id.name != "" || !f.closed.Load())
	if keep {
		c.pages.put(f.key(cl.from), *cl.data)
	}
	c.mu.Lock()
	if keep {
		f.object.noteCached(cl.span, c.pages.frames)
	}
	f.object.unlist(cl) // Rule 4.
	delete(f.calls, cl)
	c.scheduler.refund(cl)
	c.unlock()
	cl.unuse() // Only now can no reader join it.
	f.busy.Done()
}

// unuse ends one use of the call's buffer.
func (cl *call) unuse() {
	if cl.users.Add(-1) == 0 && cl.data != nil {
		cl.file.cache.buffers.put(cl.data)
	}
}
