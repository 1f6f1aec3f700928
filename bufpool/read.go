package bufpool

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bufmap/bufmap/internal/key"
)

// load fills f, which is pinned and loading, on the caller's goroutine. It keeps
// the pin only if it returns f.
func (p *Pool[K]) load(ctx context.Context, r request[K], f *frame) (loaded *frame, err error) {
	var outcome state
	handedOn := false
	// Deferred, so that a store that panics strands no waiter.
	defer func() {
		if !handedOn && p.endIO(f, loading, outcome).any(dead) && loaded != nil {
			loaded, err = nil, ErrDropped
			if r.locked {
				p.unlock(f)
			}
		}
		if loaded == nil {
			p.unpin(f)
		}
	}()
	switch {
	case f.state().any(closed):
		return nil, ErrClosed
	case r.create:
		if r.locked {
			p.lock(f)
		}
		p.zero(f)
		outcome = valid | dirty
	default:
		p.counts.misses.Add(1)
		if err := p.readPage(ctx, f); err != nil {
			handedOn = interrupted(ctx, err) && p.handOn(ctx, f)
			return nil, err
		}
		outcome = valid
	}
	return f, nil
}

// readPage fills f, which is loading, and tells its waiters if the store fails.
func (p *Pool[K]) readPage(ctx context.Context, f *frame) error {
	k := key.From[K](f.key)
	err := p.store.ReadPage(ctx, k, p.bytes(f))
	if err == nil {
		return nil
	}
	err = fmt.Errorf("bufpool: reading page %v: %w", k, err)
	if !interrupted(ctx, err) {
		p.vigils.fail(f, err)
	}
	return err
}

// handOn follows a read of f that its caller's ctx has ended. Each of those who wait
// might run out of time in turn, so it repeats the read on a goroutine of its own. It
// reports whether it has, and so taken over the frame's loading flag.
func (p *Pool[K]) handOn(ctx context.Context, f *frame) bool {
	// The flag outlasts waiters whose time ran out in the same instant.
	if f.state()&(joined|dead) != joined || p.callersOnly || !p.background.enter() {
		return false
	}
	go func() {
		var outcome state
		defer p.background.leave()
		defer func() { p.endIO(f, loading, outcome) }()
		if t := catch(func() { outcome = p.readPatiently(ctx, f) }); t != nil {
			// A waiter takes over, and has the panic itself if that comes again.
			p.vigils.fail(f, fmt.Errorf("bufpool: reading page %v: the store panicked: %v", key.From[K](f.key), t.value))
		}
	}()
	return true
}

const (
	// firstPatience is the least that a read is given while somebody waits for it.
	// One that hangs would otherwise keep a page from a steady stream of waiters for
	// ever. Each repeat is given twice as long, so one that is only slow gets done.
	firstPatience        = 10 * time.Second
	longestFirstPatience = time.Hour // whatever the waiters' deadlines
	// afterDeadlines is how long a read goes on when its waiters have all left, if it
	// is time that they lack. They are likely to come back.
	afterDeadlines = time.Second
)

// readPatiently returns the flags that f has earned.
func (p *Pool[K]) readPatiently(ended context.Context, f *frame) state {
	ctx, cancel := p.background.bind(context.WithoutCancel(ended))
	defer cancel()
	over, lastDeadline := p.vigils.at(f)
	var linger time.Duration
	if errors.Is(ended.Err(), context.DeadlineExceeded) {
		linger = afterDeadlines
	}
	go func() {
		defer cancel()
		for over == nil || receive(ctx, over) == nil {
			select {
			case <-time.After(linger):
			case <-ctx.Done():
			}
			if over, _ = p.vigils.at(f); over == nil { // Nobody has come back.
				return
			}
		}
	}()
	patience := max(firstPatience, min(time.Until(lastDeadline), longestFirstPatience))
	for ; ctx.Err() == nil && !f.state().any(dead); patience *= 2 {
		attempt, cancel := context.WithTimeout(ctx, patience)
		p.counts.misses.Add(1)
		err := p.readPage(attempt, f)
		cut := interrupted(attempt, err)
		cancel()
		if err == nil {
			return valid
		}
		if !cut {
			break
		}
	}
	return 0
}
