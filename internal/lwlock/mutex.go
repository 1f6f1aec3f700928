package lwlock

import (
	"sync"
	"sync/atomic"
)

// A Mutex is for work of some microseconds: longer than a [sync.Mutex] spins, and
// shorter than it takes to wake a goroutine. One waiter spins for that long and the
// rest park, so a holder that is descheduled costs little. Nobody yields, which would
// put a waiter behind every other runnable goroutine.
type Mutex struct {
	mu      sync.Mutex
	spinner atomic.Bool
}

// The spinner tries so often, with a pause between: for some 50 µs in all.
const (
	mutexTries = 512
	mutexPause = 256
)

// Lock takes the lock.
func (m *Mutex) Lock() {
	if !m.mu.TryLock() && !m.spin() {
		m.mu.Lock()
	}
}

// spin reports whether it has taken the lock.
func (m *Mutex) spin() bool {
	if m.spinner.Swap(true) {
		return false
	}
	defer m.spinner.Store(false)
	for range mutexTries {
		pause(mutexPause)
		if m.mu.TryLock() {
			return true
		}
	}
	return false
}

// Unlock undoes Lock.
func (m *Mutex) Unlock() { m.mu.Unlock() }
