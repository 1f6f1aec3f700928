package bufpool

import (
	"context"
	"sync"
)

// The background is the work that Close cancels and waits for: the writer,
// prefetches, reads that have outlived their callers, a Resize, a Prewarm, and the runs
// of a ViewEach.
type background struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu   sync.Mutex // keeps enter from coming between stop's two steps
	work sync.WaitGroup
}

// enter counts one piece of work until leave, or reports false after stop.
func (b *background) enter() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() != nil {
		return false
	}
	b.work.Add(1)
	return true
}

func (b *background) leave() { b.work.Done() }

// bind returns a context that ends with ctx, or at stop.
func (b *background) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if b.ctx.Err() != nil {
		cancel()
	}
	unbind := context.AfterFunc(b.ctx, cancel)
	return ctx, func() {
		unbind()
		cancel()
	}
}

// stop returns when all the work has ended.
func (b *background) stop() {
	b.mu.Lock()
	b.cancel()
	b.mu.Unlock()
	b.work.Wait()
}

// untilClose runs a caller's work as background work, which Close ends with ErrClosed.
func (p *Pool[K]) untilClose(ctx context.Context, work func(context.Context) error) error {
	if !p.background.enter() {
		return ErrClosed
	}
	defer p.background.leave()
	bound, cancel := p.background.bind(ctx)
	defer cancel()
	err := work(bound)
	if err != nil && !interrupted(ctx, err) && interrupted(bound, err) {
		return ErrClosed
	}
	return err
}

// A recoveredPanic is a panic on its way from a goroutine of the pool's to the caller for
// whom that worked.
type recoveredPanic struct{ value any }

// catch calls f, and returns its panic or nil.
func catch(f func()) (t *recoveredPanic) {
	defer func() {
		if value := recover(); value != nil {
			t = &recoveredPanic{value}
		}
	}()
	f()
	return nil
}

func (t *recoveredPanic) repanic() {
	if t != nil {
		panic(t.value)
	}
}

// together calls work on n goroutines, of which the caller's is one, and returns
// or panics when all have ended.
func together(n int, work func()) {
	var others sync.WaitGroup
	panics := make([]*recoveredPanic, max(n-1, 0))
	for i := range panics {
		others.Go(func() { panics[i] = catch(work) })
	}
	defer func() {
		others.Wait()
		for _, t := range panics {
			t.repanic()
		}
	}()
	work()
}
