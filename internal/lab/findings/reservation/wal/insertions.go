package wal

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/lwlock"
)

// An atomicPosition is a position that goroutines share.
type atomicPosition struct{ v atomic.Uint64 }

func (m *atomicPosition) load() Position   { return Position(m.v.Load()) }
func (m *atomicPosition) store(p Position) { m.v.Store(uint64(p)) }

// raise moves the position forward to p, and never back.
func (m *atomicPosition) raise(p Position) {
	for old := m.load(); old < p; old = m.load() {
		m.v.CompareAndSwap(uint64(old), uint64(p))
	}
}

// idle is the progress of a lock under which nothing is being inserted.
const idle = ^Position(0)

// An insertionLock fills one cache line.
type insertionLock struct {
	// progress is a position below which the holder has nothing left to copy.
	progress atomicPosition
	// floor is the end of the last record inserted under this lock, and so a
	// bound on the next before it has reserved. The lock guards it.
	floor Position
	// appends counts those made under this lock, which guards it.
	appends int64
	// watchers counts those who sleep until progress moves.
	watchers atomic.Int32
	lwlock.Unpadded
	_ [16]byte
}

// insertions tracks the appends under way, to find the finished position.
type insertions struct {
	locks []insertionLock

	_        linePad
	finished atomicPosition
	mu       sync.Mutex
	moved    sync.Cond // some watched lock's progress has moved
}

func newInsertions(locks int, end Position) *insertions {
	in := &insertions{locks: make([]insertionLock, locks)}
	for i := range in.locks {
		in.locks[i].progress.store(idle)
		in.locks[i].floor = end
	}
	in.finished.store(end)
	in.moved.L = &in.mu
	return in
}

// show publishes a holder's progress. It stores and then looks for watchers,
// while a watcher counts itself and then looks at the progress, so one of the
// two always sees the other.
func (in *insertions) show(lock *insertionLock, p Position) {
	lock.progress.store(p)
	if lock.watchers.Load() != 0 {
		in.wakeWatchers()
	}
}

func (in *insertions) wakeWatchers() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.moved.Broadcast()
}

// await returns once the finished position has reached upTo. It waits for no
// insertion that is known to start at or after upTo.
//
// The reserved position is read before the locks are. An appender shows its
// floor before it reserves, so every unfinished record below that position is
// showing on some lock.
func (in *insertions) await(upTo Position, space reserver) {
	if in.finished.load() >= upTo {
		return
	}
	finished := space.reserved()
	for i := range in.locks {
		finished = min(finished, in.watch(&in.locks[i], upTo))
	}
	in.finished.raise(finished)
}

// watchSpins is how often a watcher looks before it sleeps. Most insertions end
// within that time.
const watchSpins = 5

// watch returns a lock's progress, once that is at least upTo.
func (in *insertions) watch(lock *insertionLock, upTo Position) Position {
	var backoff lwlock.Backoff
	for range watchSpins {
		if p := lock.progress.load(); p >= upTo {
			return p
		}
		backoff.Wait()
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	lock.watchers.Add(1)
	defer lock.watchers.Add(-1)
	for {
		if p := lock.progress.load(); p >= upTo {
			return p
		}
		in.moved.Wait()
	}
}
