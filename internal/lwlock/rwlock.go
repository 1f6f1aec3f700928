package lwlock

import (
	"sync/atomic"
	"unsafe"
)

// CacheLine is the size in bytes to which locks are padded.
const CacheLine = 64

// An RWLock is a reader-writer lock that fills a cache line, so that its
// neighbours in an array do not slow it.
type RWLock struct {
	Unpadded
	_ [CacheLine - unsafe.Sizeof(Unpadded{})]byte
}

// Unpadded is an [RWLock] in 20 bytes.
type Unpadded struct {
	state atomic.Uint32
	queue queue
}

// RLock takes the lock for reading.
func (l *Unpadded) RLock() {
	if l.state.Add(reader) > readers {
		l.rlockSlow()
	}
}

// rlockSlow takes back an add that met a flag. The head may have mistaken it
// for a reader and gone to sleep, so it is taken back as a real release.
func (l *Unpadded) rlockSlow() {
	l.RUnlock()
	l.queue.acquire(&l.state, reading)
}

// TryRLock takes the lock for reading unless somebody writes or waits.
func (l *Unpadded) TryRLock() bool {
	// Without this look, callers that try in a loop could keep the count above
	// zero for ever.
	if l.state.Load() > readers {
		return false
	}
	if l.state.Add(reader) > readers {
		l.RUnlock()
		return false
	}
	return true
}

// TryRLockAhead takes the lock for reading unless somebody writes. It goes ahead
// of those who wait, so it is for callers that come seldom.
func (l *Unpadded) TryRLockAhead() bool {
	for s := l.state.Load(); s&exclusive == 0; s = l.state.Load() {
		if l.state.CompareAndSwap(s, s+reader) {
			return true
		}
	}
	return false
}

// HasWriter reports whether the lock is held for writing.
func (l *Unpadded) HasWriter() bool { return l.state.Load()&exclusive != 0 }

// RUnlock undoes one RLock.
func (l *Unpadded) RUnlock() {
	if s := l.state.Add(^(reader - 1)); s > readers {
		l.runlockSlow(s)
	}
}

//go:noinline
func (l *Unpadded) runlockSlow(s uint32) { l.queue.readerLeft(&l.state, s) }

// Lock takes the lock for writing.
func (l *Unpadded) Lock() {
	if !l.state.CompareAndSwap(0, exclusive) {
		l.lockSlow()
	}
}

//go:noinline
func (l *Unpadded) lockSlow() { l.queue.acquire(&l.state, writing) }

// TryLock takes the lock for writing if it is idle.
func (l *Unpadded) TryLock() bool { return l.state.CompareAndSwap(0, exclusive) }

// Unlock undoes Lock. Any goroutine may call it.
func (l *Unpadded) Unlock() {
	if s := l.state.Add(exclusive); s != 0 {
		l.unlockSlow(s)
	}
}

//go:noinline
func (l *Unpadded) unlockSlow(s uint32) { l.queue.writerLeft(&l.state, s) }
