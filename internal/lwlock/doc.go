// Package lwlock has PostgreSQL's lightweight reader-writer lock, a spinlock, and
// a mutex that spins before it parks.
//
// [RWLock] has the methods of [sync.RWMutex]. A reader enters by one atomic add,
// so that no reader ever delays another. [Unpadded] is the same lock for a struct
// that lays out its own cache lines.
//
// Every zero value is an unlocked lock. None may be copied after use, and a
// goroutine must not take a read lock twice: a writer may have queued between.
//
// # Which lock to use
//
// Use [RWLock] or [Unpadded] in place of [sync.RWMutex]. Readers cost the same,
// one atomic add each way, and a writer costs two atomic operations, not four.
// These are RWLock's times over RWMutex's, from go test -bench RWMutex -benchtime 1x
// on a 2-core Intel Xeon VM with Go 1.26.8:
//
//	goroutines                          1     2     8
//	shared                              0.90  1.06  0.94
//	exclusive                           0.57  1.73  0.92
//	1 in 16 exclusive                   0.88  2.34  2.00
//	the same, with other work between   1.01  0.82  1.44
//
// RWMutex wins where it parks all goroutines but one, which pays only if they do
// nothing but take the lock.
//
// The race detector sees a reader's add as synchronisation, so it can miss a
// write made under a read lock, which it would catch under RWMutex.
//
// # Waiting
//
// The lock is phase-fair (Brandenburg and Anderson, ECRTS 2009): under contention
// one writer and all the waiting readers take turns. A waiter spins briefly, and
// then parks on a wait list.
//
//  1. No writer starves. It counts itself in the state by an add, which cannot
//     fail, before it queues behind other writers. Busy readers therefore stop at
//     once, and do not use up their time slices while it waits for a processor.
//  2. No reader starves. A writer that leaves counts the parked readers in, so the
//     next writer waits for them.
//  3. No wake-up is lost. A waiter sets its flag by a compare-and-swap on a state
//     that still shuts it out. A release that comes earlier makes the swap fail, and
//     one that comes later sees the flag.
//
// Writers queue on a [sync.Mutex]. A running one may pass them, which keeps the lock
// busy while a waiter is woken, but not once their head has had to park.
package lwlock
