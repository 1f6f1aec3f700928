package lwlock

import (
	"context"
	"sync"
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

// Unpadded is an [RWLock] in 16 bytes, none of them a pointer.
type Unpadded struct {
	state atomic.Uint64
	// head is held by the one waiting writer that watches the state.
	head sync.Mutex
}

// The state word. All else lies above the count of readers, so one comparison with
// readers tells whether there is a writer.
const (
	reader  uint64 = 1
	readers uint64 = 1<<31 - 1 // the mask of their count

	waitingWriter  uint64 = 1 << 31
	waitingWriters uint64 = 1<<60 - waitingWriter
	// headFirst is set from when the head of the writers first parks until it has the lock.
	headFirst uint64 = 1 << 60

	// These two change only under the mutex of the lock's wait list.
	readersParked uint64 = 1 << 61
	writerParked  uint64 = 1 << 62

	exclusive uint64 = 1 << 63
	holders          = exclusive | readers
)

// RLock takes the lock for reading.
func (l *Unpadded) RLock() {
	if l.state.Add(reader) > readers {
		l.rlockSlow()
	}
}

// rlockSlow takes back an add that met a writer. That may have mistaken it for a
// reader and parked, so it is taken back as a real release.
func (l *Unpadded) rlockSlow() {
	l.RUnlock()
	l.waitToRead(exclusive|waitingWriters, nil)
}

// RLockContext is RLock, but gives up if ctx ends while it waits.
func (l *Unpadded) RLockContext(ctx context.Context) error {
	if l.TryRLock() || l.waitToRead(exclusive|waitingWriters, ctx.Done()) {
		return nil
	}
	return ctx.Err()
}

// TryRLock takes the lock for reading unless a writer holds it or waits.
func (l *Unpadded) TryRLock() bool { return l.tryRead(exclusive | waitingWriters) }

// TryRLockAhead takes the lock for reading unless a writer holds it. It goes ahead
// of those who wait, so it is for callers that come seldom.
func (l *Unpadded) TryRLockAhead() bool { return l.tryRead(exclusive) }

// RLockAhead is TryRLockAhead, but waits for the holder, unless ctx ends first.
func (l *Unpadded) RLockAhead(ctx context.Context) error {
	if l.waitToRead(exclusive, ctx.Done()) {
		return nil
	}
	return ctx.Err()
}

func (l *Unpadded) tryRead(conflicts uint64) bool {
	for s := l.state.Load(); s&conflicts == 0; s = l.state.Load() {
		if l.state.CompareAndSwap(s, s+reader) {
			return true
		}
	}
	return false
}

// waitToRead returns true with the lock, or false once done is closed.
func (l *Unpadded) waitToRead(conflicts uint64, done <-chan struct{}) bool {
	for backoff := (Backoff{}); !l.tryRead(conflicts); {
		// Once one reader has spun in vain, the rest would only keep the writer from a processor.
		if l.state.Load()&readersParked == 0 && backoff.Spin() {
			continue
		}
		if w := l.park(readersParked, conflicts); w != nil {
			return w.wait(done) // The writer that wakes it has counted it in.
		}
	}
	return true
}

// RUnlock undoes one RLock.
func (l *Unpadded) RUnlock() {
	if s := l.state.Add(^(reader - 1)); s > readers {
		l.runlockSlow(s)
	}
}

//go:noinline
func (l *Unpadded) runlockSlow(s uint64) {
	if s&readers == readers {
		panic("lwlock: RUnlock of a lock that has no reader")
	}
	l.released(s)
}

// HasWriter reports whether a writer holds the lock, or waits for it.
func (l *Unpadded) HasWriter() bool { return l.state.Load() > readers }

// Lock takes the lock for writing.
func (l *Unpadded) Lock() {
	if !l.state.CompareAndSwap(0, exclusive) {
		l.lockSlow()
	}
}

func (l *Unpadded) lockSlow() {
	// To pass the queue keeps the lock busy, and in one core's cache.
	if s := l.state.Load(); s&(holders|headFirst) == 0 && l.state.CompareAndSwap(s, s|exclusive) {
		return
	}
	l.state.Add(waitingWriter) // From here on no reader enters until a writer has left.
	l.head.Lock()
	defer l.head.Unlock()
	for backoff := (Backoff{}); ; {
		if s := l.state.Load(); s&holders == 0 {
			if l.state.CompareAndSwap(s, s&^headFirst-waitingWriter+exclusive) {
				return
			}
		} else if !backoff.Spin() {
			l.state.Or(headFirst)
			if w := l.park(writerParked, holders); w != nil {
				w.wait(nil)
			}
		}
	}
}

// TryLock takes the lock for writing if it is idle.
func (l *Unpadded) TryLock() bool { return l.state.CompareAndSwap(0, exclusive) }

// Unlock undoes Lock. Any goroutine may call it.
func (l *Unpadded) Unlock() {
	if !l.state.CompareAndSwap(exclusive, 0) {
		l.unlockSlow()
	}
}

func (l *Unpadded) unlockSlow() {
	for {
		switch s := l.state.Load(); {
		case s&exclusive == 0:
			panic("lwlock: Unlock of a lock that has no writer")
		case s&readersParked != 0:
			l.released(l.admitReaders())
			return
		case l.state.CompareAndSwap(s, s&^exclusive):
			l.released(s &^ exclusive)
			return
		}
	}
}

// released follows a release that left the state as s.
func (l *Unpadded) released(s uint64) {
	if s&(holders|writerParked) == writerParked {
		l.wakeWriter()
	}
}
