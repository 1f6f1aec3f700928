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
	over     chan struct{}         // closed when the last waiter leaves

	// Guarded by the mutex of vigils.
	waiters      int
	lastDeadline time.Time
}

type vigils struct {
	mu      sync.Mutex
	byFrame map[*frame]*vigil
}

func (vs *vigils) enter(ctx context.Context, f *frame) *vigil {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.byFrame == nil {
		vs.byFrame = make(map[*frame]*vigil)
	}
	v := vs.byFrame[f]
	if v == nil {
		v = &vigil{over: make(chan struct{})}
		vs.byFrame[f] = v
	}
	v.waiters++
	if deadline, ok := ctx.Deadline(); ok && deadline.After(v.lastDeadline) {
		v.lastDeadline = deadline
	}
	return v
}

func (vs *vigils) leave(f *frame, v *vigil) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if v.waiters--; v.waiters == 0 {
		delete(vs.byFrame, f)
		close(v.over)
	}
}

// at returns a channel that is closed when f's last waiter leaves, or nil if it has
// none, and the latest of their deadlines.
func (vs *vigils) at(f *frame) (over <-chan struct{}, lastDeadline time.Time) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if v := vs.byFrame[f]; v != nil {
		return v.over, v.lastDeadline
	}
	return nil, time.Time{}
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
	v := p.vigils.enter(ctx, f)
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
			err = p.waitWhile(ctx, f, func(s state) bool {
				f.raise(joined) // again, since another may have taken the read over
				return s&(loading|dead) == loading && !hopeless()
			})
		case f.swap(s, s&^(queued|joined)|loading):
			return p.load(ctx, r, f)
		}
		if err != nil {
			p.unpin(f)
			return nil, err
		}
	}
}
