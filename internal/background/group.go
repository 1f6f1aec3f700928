// Package background runs work beside its caller: work that a Close must end and wait for,
// and calls of a slow store that are made several at a time.
package background

import (
	"context"
	"sync"
)

// A Group is the work that Stop cancels and waits for.
type Group struct {
	// Context ends at Stop.
	Context context.Context
	cancel  context.CancelFunc

	mu   sync.Mutex // keeps Enter from coming between Stop's two steps
	work sync.WaitGroup
}

// NewGroup returns a group with no work.
func NewGroup() *Group {
	g := new(Group)
	g.Context, g.cancel = context.WithCancel(context.Background())
	return g
}

// Enter counts one piece of work until Leave, or reports false after Stop.
func (g *Group) Enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.Context.Err() != nil {
		return false
	}
	g.work.Add(1)
	return true
}

// Leave ends a piece of work.
func (g *Group) Leave() { g.work.Done() }

// Go does work on a new goroutine. Its caller has entered, or knows that Stop is yet to come.
func (g *Group) Go(work func()) { g.work.Go(work) }

// Bind returns a context that ends with ctx, or at Stop.
func (g *Group) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if g.Context.Err() != nil {
		cancel()
	}
	unbind := context.AfterFunc(g.Context, cancel)
	return ctx, func() {
		unbind()
		cancel()
	}
}

// Stop returns when all the work has ended.
func (g *Group) Stop() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.work.Wait()
}
