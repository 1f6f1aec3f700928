package bufpool

import (
	"context"
	"sync"
	"time"

	"github.com/bufmap/bufmap/internal/frames"
)

// This file is rule 7: a read that other fetches wait for.

const (
	// maxFailuresWaited keeps a crowd of waiters from each trying a bad page in turn.
	maxFailuresWaited = 2
	// handOnTimeout ends a read that was handed on, unless a waiter's deadline is later.
	// One that hangs would otherwise keep a page from a steady stream of waiters for
	// ever. It doubles at each use, so that a read that is only slow gets done.
	handOnTimeout = 10 * time.Second
)

// readWaiters is the fetches that wait for one frame's page.
type readWaiters struct {
	count        int
	lastDeadline time.Time
	failures     int    // of the reads that ended while any waited
	lastFailure  error  // of those
	timeouts     int    // of the reads that were handed on
	cancel       func() // ends the latest of these
}

type sharedReads struct {
	mu      sync.Mutex
	byFrame map[*frame]*readWaiters
}

// with calls use with the frame's waiters, if it has any.
func (t *sharedReads) with(f *frame, use func(*readWaiters)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if w := t.byFrame[f]; w != nil {
		use(w)
	}
}

// join returns the failures so far.
func (t *sharedReads) join(ctx context.Context, f *frame) int {
	deadline, _ := ctx.Deadline()
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.byFrame[f]
	if w == nil {
		w = &readWaiters{cancel: func() {}}
		t.byFrame[f] = w
	}
	w.count++
	if deadline.After(w.lastDeadline) {
		w.lastDeadline = deadline
	}
	return w.failures
}

func (t *sharedReads) leave(f *frame) {
	t.with(f, func(w *readWaiters) {
		if w.count--; w.count == 0 {
			delete(t.byFrame, f)
			w.cancel()
		}
	})
}

func (t *sharedReads) waiting(f *frame) (count int) {
	t.with(f, func(w *readWaiters) { count = w.count })
	return count
}

func (t *sharedReads) fail(f *frame, err error) {
	t.with(f, func(w *readWaiters) { w.failures, w.lastFailure = w.failures+1, err })
}

// awaitRead waits until f, which the caller has pinned, is valid. If the read has failed
// or has not begun, it may instead tell the caller to take it over.
func (p *Pool[K]) awaitRead(ctx context.Context, r *request[K], f *frame) (takeOver bool, err error) {
	before := p.sharedReads.join(ctx, f)
	defer p.table.WakeAll() // To a search that waits, the pin is then no longer the pool's own work.
	defer p.sharedReads.leave(f)
	giveUp := func() (err error) {
		p.sharedReads.with(f, func(w *readWaiters) {
			if w.failures-before >= maxFailuresWaited && r.kind == forGet {
				err = w.lastFailure
			}
		})
		return err
	}
	for err == nil {
		switch s := f.State(); {
		case s.Has(frames.Valid):
			return false, nil
		case s.Has(frames.Dropped):
			err = ErrDropped
		case p.stopped(ctx) != nil:
			err = p.stopped(ctx)
		case giveUp() != nil:
			err = giveUp()
		case f.BeginRead(0):
			return true, nil
		default:
			err = p.table.WaitWhile(ctx, f, func(s state) bool { return s&(frames.Reading|frames.Dropped) == frames.Reading && giveUp() == nil })
		}
	}
	return false, err
}

// handOn follows a read of f that its caller's context has ended. Each of those who wait
// might run out of time in turn, so it repeats the read on a goroutine of its own, until
// the last of them leaves. It reports whether it has, and so taken over the frame's read.
func (p *Pool[K]) handOn(ended context.Context, page pageRef[K]) bool {
	f := page.frame
	if p.callersOnly || f.State().Has(frames.Dropped) || !p.background.Enter() {
		return false
	}
	ctx, cancel := p.background.Bind(context.WithoutCancel(ended))
	var timeout time.Duration
	p.sharedReads.with(f, func(w *readWaiters) {
		const longest = 16 // doublings
		timeout = max(handOnTimeout<<min(w.timeouts, longest), time.Until(w.lastDeadline))
		w.timeouts, w.cancel = w.timeouts+1, cancel
	})
	if timeout == 0 { // Nobody waits.
		cancel()
		p.background.Leave()
		return false
	}
	go func() {
		defer p.background.Leave()
		defer cancel()
		ctx, stop := context.WithTimeout(ctx, timeout)
		defer stop()
		defer func() { _ = recover() }() // A waiter takes over, and has the panic itself if that comes again.
		_ = p.finishRead(ctx, &request[K]{kind: forWaiters}, page)
	}()
	return true
}
