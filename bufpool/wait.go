package bufpool

import (
	"context"
	"sync"
)

// A signal is a condition variable that can be waited for in a select.
//
// No wake-up is lost: a waiter takes the channel, then raises the frame's
// watched flag and looks at the state in one step; a waker lowers the flag, then
// closes the channel.
type signal struct {
	mu   sync.Mutex
	next chan struct{} // nil while nobody waits
}

// channel returns a channel that the next broadcast closes.
func (s *signal) channel() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) broadcast() { s.broadcastAfter(func() {}) }

// broadcastAfter makes a change and the broadcast one step, to callers of channel.
func (s *signal) broadcastAfter(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

func (p *Pool[K]) signalOf(f *frame) *signal { return &p.changed[int(f.slot)%len(p.changed)] }

// wake rouses those who watch f. Once the flag is down an unpin tells nobody, so
// to a search's await the lowering and the broadcast must be one step.
func (p *Pool[K]) wake(f *frame) {
	p.anyChanged.broadcastAfter(func() { f.lower(watched) })
	p.signalOf(f).broadcast()
}

// waitWhile returns once f's state has been seen not to meet the condition, or
// ctx has ended.
func (p *Pool[K]) waitWhile(ctx context.Context, f *frame, condition func(state) bool) error {
	for condition(f.state()) {
		changed := p.signalOf(f).channel()
		if !condition(f.raise(watched)) {
			break
		}
		if err := receive(ctx, changed); err != nil {
			return err
		}
	}
	return nil
}

// A turn is a lock whose waiters are served in order, and can give up.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) leave() { <-t }

func receive(ctx context.Context, c <-chan struct{}) error {
	select {
	case <-c:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
