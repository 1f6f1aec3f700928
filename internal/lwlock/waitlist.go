package lwlock

import (
	"slices"
	"sync"
	"unsafe"
)

// A waitList has the goroutines that are parked on some locks. The lists lie outside
// the locks, as a futex's do, so that a lock is small and holds no pointer.
type waitList struct {
	mu      sync.Mutex
	waiters []*waiter
	_       [CacheLine / 2]byte
}

var waitLists [251]waitList

func (l *Unpadded) waitList() *waitList {
	return &waitLists[uintptr(unsafe.Pointer(l))/unsafe.Sizeof(*l)%uintptr(len(waitLists))]
}

type waiter struct {
	lock  *Unpadded
	flag  uint64 // readersParked or writerParked
	woken chan struct{}
}

// park lists the caller and sets its flag, in a state that still has one of the
// conflicts. If the state has none, it returns nil.
func (l *Unpadded) park(flag, conflicts uint64) *waiter {
	w, list := &waiter{l, flag, make(chan struct{})}, l.waitList()
	list.mu.Lock()
	defer list.mu.Unlock()
	for s := l.state.Load(); s&conflicts != 0; s = l.state.Load() {
		if l.state.CompareAndSwap(s, s|flag) {
			list.waiters = append(list.waiters, w)
			return w
		}
	}
	return nil
}

// wait reports whether w was woken before it could leave the list, after done.
func (w *waiter) wait(done <-chan struct{}) bool {
	select {
	case <-w.woken:
		return true
	case <-done:
	}
	list := w.lock.waitList()
	list.mu.Lock()
	defer list.mu.Unlock()
	i := slices.Index(list.waiters, w)
	if i >= 0 {
		list.waiters = slices.Delete(list.waiters, i, i+1) // The holder will clear the flag.
	}
	return i < 0
}

// admitReaders counts the parked readers in and wakes them, ends the caller's exclusive
// hold, and returns the new state.
func (l *Unpadded) admitReaders() uint64 { return l.wake(readersParked, reader, exclusive) }

// wakeWriter lets the head look at the state again.
func (l *Unpadded) wakeWriter() { l.wake(writerParked, 0, 0) }

// wake wakes those who set the flag, adding to the state for each. It then clears the
// flag and the other given bits, before anybody can park again.
func (l *Unpadded) wake(flag, add, others uint64) uint64 {
	list := l.waitList()
	list.mu.Lock()
	defer list.mu.Unlock()
	list.waiters = slices.DeleteFunc(list.waiters, func(w *waiter) bool {
		if w.lock != l || w.flag != flag {
			return false
		}
		l.state.Add(add)
		close(w.woken)
		return true
	})
	return l.state.And(^(flag | others)) &^ (flag | others)
}
