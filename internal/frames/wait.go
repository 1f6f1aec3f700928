package frames

import (
	"context"
	"sync"
)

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

// broadcast first clears the flag of f, unless that is nil. To callers of next the two
// are one step, since once the flag is clear an unpin tells nobody.
func (c *cond) broadcast(f *Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f != nil {
		f.clearWaiters()
	}
	if c.channel != nil {
		close(c.channel)
		c.channel = nil
	}
}

func (t *Table) condOf(f *Frame) *cond { return &t.changed[int(f.Slot)%len(t.changed)] }

func (t *Table) wake(f *Frame) {
	t.anyChanged.broadcast(f)
	t.condOf(f).broadcast(nil)
}

// AnyChange returns a channel that is closed at WakeAll, or when the waiters of any frame
// are woken. Until then it returns the same one.
func (t *Table) AnyChange() <-chan struct{} { return t.anyChanged.next() }

// WakeAll wakes those who wait for any change.
func (t *Table) WakeAll() { t.anyChanged.broadcast(nil) }

// WaitWhile returns once f's state has been seen not to meet the condition, or ctx has ended.
func (t *Table) WaitWhile(ctx context.Context, f *Frame, condition func(State) bool) error {
	for condition(f.State()) {
		changed := t.condOf(f).next()
		if !condition(f.AddWaiter()) {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// WaitWhileSet is WaitWhile for a flag.
func (t *Table) WaitWhileSet(ctx context.Context, f *Frame, flag State) error {
	return t.WaitWhile(ctx, f, func(s State) bool { return s.Has(flag) })
}
