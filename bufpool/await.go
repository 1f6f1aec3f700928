package bufpool

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// This file is rule 7: waiting for a page that another is reading.

// A vigil is kept by the fetches that wait for one frame's page.
type vigil struct {
	failures atomic.Int64          // of the reads that ended during it
	err      atomic.Pointer[error] // the last of them
	waiters  int                   // guarded by the mutex of vigils
	// ctx ends when the last waiter leaves.
	ctx    context.Context
	cancel context.CancelFunc
}

type vigils struct {
	mu      sync.Mutex
	byFrame map[*frame]*vigil
}

func (vs *vigils) enter(f *frame) *vigil {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.byFrame == nil {
		vs.byFrame = make(map[*frame]*vigil)
	}
	v := vs.byFrame[f]
	if v == nil {
		v = new(vigil)
		v.ctx, v.cancel = context.WithCancel(context.Background())
		vs.byFrame[f] = v
	}
	v.waiters++
	return v
}

func (vs *vigils) leave(f *frame, v *vigil) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if v.waiters--; v.waiters == 0 {
		delete(vs.byFrame, f)
		v.cancel()
	}
}

// fail notes a failed read of f, if anybody waits for it.
func (vs *vigils) fail(f *frame, err error) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if v := vs.byFrame[f]; v != nil {
		v.err.Store(&err)
		v.failures.Add(1)
	}
}

// maxFailuresWaited keeps a crowd of waiters from each trying a bad page in turn.
const maxFailuresWaited = 2

// awaitPage waits until f, which it has pinned, is valid, and takes over a read
// that has failed or has not begun. It keeps the pin only if it returns f.
func (p *Pool[K]) awaitPage(ctx context.Context, r request[K], f *frame) (*frame, error) {
	v := p.vigils.enter(f)
	defer p.vigils.leave(f, v)
	enough := v.failures.Load() + maxFailuresWaited
	hopeless := func() bool { return v.failures.Load() >= enough && !r.create }
	for {
		var err error
		switch s := f.state(); {
		case s.any(valid):
			return p.serve(r, f)
		case s.any(dead):
			err = ErrDropped
		case p.stopped(ctx) != nil:
			err = p.stopped(ctx)
		case hopeless():
			err = *v.err.Load()
		case s.any(loading):
			err = p.waitWhile(ctx, f, func(s state) bool { return s&(loading|dead) == loading && !hopeless() })
		case !f.swap(s, s&^queued|loading):
		case s.any(queued) || r.create || p.callersOnly || ctx.Done() == nil || !p.background.enter():
			return p.load(ctx, r, f)
		default:
			return p.loadForAll(ctx, f, v)
		}
		if err != nil {
			p.unpin(f)
			return nil, err
		}
	}
}

// loadForAll is load for a waiter that takes over. The last reader may have run
// out of time, and so might each of the waiters in turn. So this read has a
// goroutine of its own, and goes on for as long as anybody waits for it. The
// caller has entered the background for it.
func (p *Pool[K]) loadForAll(ctx context.Context, f *frame, v *vigil) (*frame, error) {
	type result struct {
		err    error
		thrown *thrown
	}
	results, gone := make(chan result), make(chan struct{})
	defer close(gone)
	go func() {
		var r result
		r.thrown = catch(func() {
			defer p.background.leave()
			r.err = p.readPatiently(ctx, f, v)
		})
		select {
		case results <- r:
		case <-gone:
			r.thrown.rethrow()
		}
	}()
	var r result
	select {
	case r = <-results:
	case <-ctx.Done():
		r.err = ctx.Err()
	}
	if r.err == nil && r.thrown == nil {
		return f, nil
	}
	p.unpin(f)
	r.thrown.rethrow()
	return nil, r.err
}

// firstPatience is how long a read may outlast the waiter that began it. One that
// hangs would otherwise keep a page from a steady stream of waiters for ever. Each
// repeat is given twice as long, so one that is only slow gets done.
const firstPatience = 10 * time.Second

// readPatiently fills f, which is loading, and ends that.
func (p *Pool[K]) readPatiently(beginner context.Context, f *frame, v *vigil) (err error) {
	var outcome state
	defer func() {
		if p.endIO(f, loading, outcome).any(dead) {
			err = ErrDropped
		}
	}()
	ctx, cancel := p.background.bind(context.WithoutCancel(beginner))
	defer cancel()
	defer context.AfterFunc(v.ctx, cancel)()
	for patience := firstPatience; ; patience *= 2 {
		attempt, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(beginner, func() {
			select {
			case <-time.After(patience):
				cancel()
			case <-attempt.Done():
			}
		})
		p.counts.misses.Add(1)
		err = p.readPage(attempt, f)
		cut := interrupted(attempt, err)
		stop()
		cancel()
		switch {
		case err == nil:
			outcome = valid
			return nil
		case cut && p.closing.begun.Load():
			return ErrClosed
		case !cut || ctx.Err() != nil || f.state().any(dead):
			return err
		}
	}
}
