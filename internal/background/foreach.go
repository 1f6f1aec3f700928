package background

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Slowness says whether a store's latest call waited for a device or a network. If it only
// copied to or from memory, more goroutines would cost more than they gave.
type Slowness struct{ atomic.Bool }

// Observe follows a call. A copy takes well under a nanosecond for two bytes.
func (s *Slowness) Observe(start time.Time, bytes int) {
	const leastWait = 25 * time.Microsecond
	if slow := time.Since(start) > leastWait+time.Duration(bytes/2); slow != s.Load() {
		s.Store(slow)
	}
}

// ForEach calls do for each item, in order, until ctx ends. It does so on the caller's goroutine,
// but on up to so many others once the store is slow, or at once if slow is nil. If do panics
// or ends its goroutine, so does ForEach, after the other calls have returned.
func ForEach[T any](ctx context.Context, items []T, workers int, slow *Slowness, do func(T)) {
	var taken atomic.Int64
	next := func() bool {
		i := int(taken.Add(1) - 1)
		if i >= len(items) || ctx.Err() != nil {
			return false
		}
		do(items[i])
		return true
	}
	for workers <= 1 || int(taken.Load()) >= len(items)-1 || slow != nil && !slow.Load() {
		if !next() {
			return
		}
	}
	var others sync.WaitGroup
	var crash atomic.Pointer[func()]
	work := func() {
		returned := false
		defer func() {
			if value := recover(); !returned {
				taken.Store(int64(len(items)))
				repeat := runtime.Goexit
				if value != nil {
					repeat = func() { panic(value) }
				}
				crash.CompareAndSwap(nil, &repeat)
			}
		}()
		for !returned {
			returned = !next()
		}
	}
	for range min(workers, len(items)-int(taken.Load())) {
		others.Go(work)
	}
	others.Wait()
	if repeat := crash.Load(); repeat != nil {
		(*repeat)()
	}
}
