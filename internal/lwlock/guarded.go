package lwlock

import "unsafe"

// A GuardedLock is a reader-writer lock whose state is guarded by a spinlock,
// as PostgreSQL's was before 9.5. Readers hold it together, but enter and leave
// one at a time.
type GuardedLock struct {
	state guardedWord
	queue queue
	_     [CacheLine - unsafe.Sizeof(guardedWord{}) - unsafe.Sizeof(queue{})]byte
}

// RLock takes the lock for reading.
func (l *GuardedLock) RLock() {
	l.state.guard.Lock()
	if !l.admitReader() {
		l.queue.acquire(&l.state, reading)
	}
}

// TryRLock makes one attempt to take the lock for reading. Another reader's
// coming or going can make it fail.
func (l *GuardedLock) TryRLock() bool { return l.state.guard.TryLock() && l.admitReader() }

// admitReader counts a reader in unless a flag is raised, and drops the guard.
func (l *GuardedLock) admitReader() bool {
	open := l.state.value <= readers
	if open {
		l.state.value += reader
	}
	l.state.guard.Unlock()
	return open
}

// RUnlock undoes one RLock.
func (l *GuardedLock) RUnlock() {
	if s := l.state.Add(^(reader - 1)); s > readers {
		l.queue.readerLeft(&l.state, s)
	}
}

// Lock takes the lock for writing.
func (l *GuardedLock) Lock() {
	if !l.TryLock() {
		l.queue.acquire(&l.state, writing)
	}
}

// TryLock takes the lock for writing if it is idle.
func (l *GuardedLock) TryLock() bool { return l.state.CompareAndSwap(0, exclusive) }

// Unlock undoes Lock.
func (l *GuardedLock) Unlock() {
	if s := l.state.Add(exclusive); s != 0 {
		l.queue.writerLeft(&l.state, s)
	}
}

// A guardedWord is a word that a spinlock makes atomic.
type guardedWord struct {
	guard Spin
	value uint32
}

func (w *guardedWord) Add(delta uint32) uint32 {
	w.guard.Lock()
	w.value += delta
	s := w.value
	w.guard.Unlock()
	return s
}

func (w *guardedWord) Load() uint32 { return w.Add(0) }

func (w *guardedWord) CompareAndSwap(old, next uint32) bool {
	w.guard.Lock()
	same := w.value == old
	if same {
		w.value = next
	}
	w.guard.Unlock()
	return same
}
