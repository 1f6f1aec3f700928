package bufpool

import (
	"context"
	"sync"
)

// This file has the two things that the pool's goroutines sleep on, beside page locks: a
// change of a frame's state, and a ctxMutex. A context can end either wait.

// A cond is a condition variable that can be waited for in a select.
//
// No wake-up is lost: a waiter takes the channel, then sets the frame's hasWaiters flag
// and reads the state in one step; a waker clears the flag, then closes the channel.
type cond struct {
	mu      sync.Mutex
	channel chan struct{} // nil while nobody waits
}

// next returns a channel that the next broadcast closes.
func (c *cond) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.channel == nil {
		c.channel = make(chan struct{})
	}
	return c.channel
}

func (c *cond) broadcast() { c.broadcastAfter(func() {}) }

// broadcastAfter makes a change and the broadcast one step, to callers of next.
func (c *cond) broadcastAfter(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	if c.channel != nil {
		close(c.channel)
		c.channel = nil
	}
}

func (p *Pool[K]) condOf(f *frame) *cond { return &p.changed[int(f.slot)%len(p.changed)] }

// wake rouses f's waiters. Once the flag is clear an unpin tells nobody, so to
// waitOrFail the clearing and the broadcast must be one step.
func (p *Pool[K]) wake(f *frame) {
	p.anyChanged.broadcastAfter(f.clearWaiters)
	p.condOf(f).broadcast()
}

// waitWhile returns once f's state has been seen not to meet the condition, or
// ctx has ended.
func (p *Pool[K]) waitWhile(ctx context.Context, f *frame, condition func(state) bool) error {
	for condition(f.state()) {
		changed := p.condOf(f).next()
		if !condition(f.addWaiter()) {
			break
		}
		if err := receive(ctx, changed); err != nil {
			return err
		}
	}
	return nil
}

// inUse reports whether anybody has f, whose state was s, in any way.
func (p *Pool[K]) inUse(f *frame, s state) bool { return !s.idle() || p.hazards.protects(f, s) }

// A ctxMutex is a mutex whose waiters are served in order, and can give up.
type ctxMutex chan struct{}

func newCtxMutex() ctxMutex { return make(ctxMutex, 1) }

func (m ctxMutex) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m ctxMutex) unlock() { <-m }

func receive(ctx context.Context, c <-chan struct{}) error {
	select {
	case <-c:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
