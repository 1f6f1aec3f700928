package lwlock

import (
	"runtime"
	"sync/atomic"
)

// A Spin is a lock for a few instructions' work. It is not fair, and not
// padded: it belongs on the cache line of what it guards.
type Spin struct{ held atomic.Uint32 }

// Lock takes the lock.
func (l *Spin) Lock() {
	if l.held.Swap(1) != 0 {
		l.lockSlow()
	}
}

// lockSlow waits by reading, which leaves the cache line with the holder.
func (l *Spin) lockSlow() {
	var b Backoff
	for l.held.Load() != 0 || !l.TryLock() {
		b.Wait()
	}
}

// TryLock takes the lock if it is free.
func (l *Spin) TryLock() bool { return l.held.Swap(1) == 0 }

// Unlock undoes Lock.
func (l *Spin) Unlock() {
	if l.held.Swap(0) == 0 {
		panic("lwlock: Unlock of a spinlock that is not held")
	}
}

// A Backoff paces a loop that waits for another goroutine's next few
// instructions. The zero value starts a wait.
type Backoff struct{ rounds uint }

// busyRounds is the number of waits that keep the processor. Together they last
// a microsecond or two.
const busyRounds = 8

// Spin idles, twice as long each time. After a few rounds it returns false at once:
// the other goroutine has been descheduled, or has more to do than was thought.
func (b *Backoff) Spin() bool {
	if b.rounds == busyRounds {
		return false
	}
	pause(16 << b.rounds)
	b.rounds++
	return true
}

// Wait is Spin, and then yields: the other goroutine may need this very processor.
func (b *Backoff) Wait() {
	if !b.Spin() {
		runtime.Gosched()
	}
}

// pause stands for the instruction that Go lacks. Its compiler keeps an empty loop.
func pause(turns int) {
	for range turns {
	}
}
