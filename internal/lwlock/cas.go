package lwlock

// A CASLock is an [RWLock] whose readers enter by compare-and-swap, as
// PostgreSQL's do today. They never have an add to take back, but they can make
// each other try again.
type CASLock struct{ RWLock }

// RLock takes the lock for reading.
func (l *CASLock) RLock() {
	for !l.TryRLock() {
		if l.state.Load() > readers {
			l.queue.acquire(&l.state, reading)
			return
		}
	}
}

// TryRLock makes one attempt to take the lock for reading. Another reader's
// coming or going can make it fail.
func (l *CASLock) TryRLock() bool {
	s := l.state.Load()
	return s <= readers && l.state.CompareAndSwap(s, s+reader)
}
