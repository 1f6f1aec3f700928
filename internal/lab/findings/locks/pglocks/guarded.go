package pglocks

import (
	"sync"
	"unsafe"

	"github.com/bufmap/bufmap/internal/lwlock"
)

// A GuardedLock guards its state by a spinlock, as PostgreSQL's lock did before 9.5.
// Readers hold it together, but enter and leave one at a time.
type GuardedLock struct {
	guardedState
	_ [lwlock.CacheLine - unsafe.Sizeof(guardedState{})]byte
}

type guardedState struct {
	writer sync.Mutex

	guard     lwlock.Spin
	readers   int32
	exclusive bool
}

// RLock takes the lock for reading.
func (l *GuardedLock) RLock() {
	l.guard.Lock()
	if !l.admitReader() {
		l.writer.Lock()
		l.addReaders(1)
		l.writer.Unlock()
	}
}

// TryRLock makes one attempt to take the lock for reading. Another reader's
// coming or going can make it fail.
func (l *GuardedLock) TryRLock() bool { return l.guard.TryLock() && l.admitReader() }

// admitReader counts a reader in unless there is a writer, and drops the guard.
func (l *GuardedLock) admitReader() bool {
	admitted := !l.exclusive
	if admitted {
		l.readers++
	}
	l.guard.Unlock()
	return admitted
}

// RUnlock undoes one RLock.
func (l *GuardedLock) RUnlock() { l.addReaders(-1) }

func (l *GuardedLock) addReaders(n int32) {
	l.guard.Lock()
	l.readers += n
	l.guard.Unlock()
}

// Lock takes the lock for writing.
func (l *GuardedLock) Lock() {
	l.writer.Lock()
	var backoff lwlock.Backoff
	for l.setExclusive(true) > 0 {
		backoff.Wait()
	}
}

// Unlock undoes Lock.
func (l *GuardedLock) Unlock() {
	l.setExclusive(false)
	l.writer.Unlock()
}

// setExclusive returns the number of readers inside.
func (l *GuardedLock) setExclusive(exclusive bool) int32 {
	l.guard.Lock()
	l.exclusive = exclusive
	readers := l.readers
	l.guard.Unlock()
	return readers
}
