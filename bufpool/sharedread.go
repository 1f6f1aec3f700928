package bufpool

import (
	"context"
	"fmt"
	"sync"
	"time"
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

func (t *sharedReads) fail(f *frame, err error) {
	t.with(f, func(w *readWaiters) { w.failures, w.lastFailure = w.failures+1, err })
}

// awaitRead waits until f, which the caller has pinned, is valid. If the read has failed
// or has not begun, it may instead tell the caller to take it over.
func (p *Pool[K]) awaitRead(ctx context.Context, r *request[K], f *frame) (takeOver bool, err error) {
	before := p.sharedReads.join(ctx, f)
	defer p.sharedReads.leave(f)
	giveUp := func() (err error) {
		p.sharedReads.with(f, func(w *readWaiters) {
			if w.failures-before >= maxFailuresWaited && !r.create && r.contents == nil {
				err = w.lastFailure
			}
		})
		return err
	}
	for err == nil {
		switch s := f.state(); {
		case s.has(valid):
			return false, nil
		case s.has(dropped):
			err = ErrDropped
		case p.stopped(ctx) != nil:
			err = p.stopped(ctx)
		case giveUp() != nil:
			err = giveUp()
		case f.beginRead(mapped):
			return true, nil
		default:
			err = p.waitWhile(ctx, f, func(s state) bool { return s&(reading|dropped) == reading && giveUp() == nil })
		}
	}
	return false, err
}

// handOn follows a read of f that its caller's context has ended. Each of those who wait
// might run out of time in turn, so it repeats the read on a goroutine of its own, until
// the last of them leaves. It reports whether it has, and so taken over the frame's read.
func (p *Pool[K]) handOn(ended context.Context, f *frame, k K) bool {
	if p.callersOnly || f.state().has(dropped) || !p.background.enter() {
		return false
	}
	ctx, cancel := p.background.bind(context.WithoutCancel(ended))
	var timeout time.Duration
	p.sharedReads.with(f, func(w *readWaiters) {
		const longest = 16 // doublings
		timeout = max(handOnTimeout<<min(w.timeouts, longest), time.Until(w.lastDeadline))
		w.timeouts, w.cancel = w.timeouts+1, cancel
	})
	if timeout == 0 { // Nobody waits.
		cancel()
		p.background.leave()
		return false
	}
	go func() {
		defer p.background.leave()
		defer cancel()
		ctx, stop := context.WithTimeout(ctx, timeout)
		defer stop()
		var outcome state
		defer func() { p.cleanUp(f, f.endRead(outcome)) }()
		p.counts.mine().misses.Add(1)
		if t := catch(func() {
			if p.readRun(ctx, []*frame{f}) == nil {
				outcome = valid
			}
		}); t != nil {
			// A waiter takes over, and has the panic itself if that comes again.
			p.sharedReads.fail(f, fmt.Errorf("bufpool: reading page %v: the store panicked: %v", k, t.value))
		}
	}()
	return true
}

// readFailed names the page in a store's error, and tells that to the read's waiters.
func (p *Pool[K]) readFailed(ctx context.Context, f *frame, k K, err error) error {
	err = fmt.Errorf("bufpool: reading page %v: %w", k, err)
	if !interrupted(ctx, err) {
		p.sharedReads.fail(f, err)
	}
	return err
}
