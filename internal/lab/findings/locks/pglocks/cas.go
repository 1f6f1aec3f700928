package pglocks

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/lwlock"
)

// exclusive is the writer's bit in a [CASLock]'s state. The rest counts readers.
const exclusive uint32 = 1 << 31

// A CASLock lets readers in by compare-and-swap, as PostgreSQL's lock does today.
// They never have an add to take back, but they can make each other try again.
type CASLock struct {
	state  atomic.Uint32
	writer sync.Mutex
	_      [lwlock.CacheLine - unsafe.Sizeof(atomic.Uint32{}) - unsafe.Sizeof(sync.Mutex{})]byte
}

// RLock takes the lock for reading.
func (l *CASLock) RLock() {
	for !l.TryRLock() {
		if l.state.Load()&exclusive != 0 {
			l.writer.Lock()
			l.state.Add(1)
			l.writer.Unlock()
			return
		}
	}
}

// TryRLock makes one attempt to take the lock for reading. Another reader's
// coming or going can make it fail.
func (l *CASLock) TryRLock() bool {
	s := l.state.Load()
	return s&exclusive == 0 && l.state.CompareAndSwap(s, s+1)
}

// RUnlock undoes one RLock.
func (l *CASLock) RUnlock() { l.state.Add(^uint32(0)) }

// Lock takes the lock for writing.
func (l *CASLock) Lock() {
	l.writer.Lock()
	l.state.Or(exclusive)
	var backoff lwlock.Backoff
	for l.state.Load() != exclusive {
		backoff.Wait()
	}
}

// Unlock undoes Lock.
func (l *CASLock) Unlock() {
	l.state.Store(0)
	l.writer.Unlock()
}
