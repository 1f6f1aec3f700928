// Package lwlock has PostgreSQL's lightweight reader-writer lock, and a spinlock.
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
// These are RWLock's times over RWMutex's, from go test -bench RWMutex on a
// 2-core AMD EPYC VM with Go 1.26.8:
//
//	goroutines                          1     2     8
//	shared                              1.00  1.13  1.12
//	exclusive                           0.51  0.55  0.18
//	1 in 16 exclusive                   0.92  1.08  1.27
//	the same, with other work between   1.00  0.81  0.78
//
// Contended readers tie: their ratio strays to either side of 1 from run to run.
// RWMutex wins the third row, up to 3.5 times in some runs, because it parks all
// goroutines but one, which pays only if they do nothing but take the lock.
//
// The race detector sees a reader's add as synchronisation, so it can miss a
// write made under a read lock, which it would catch under RWMutex.
//
// # Waiting
//
// A lock's state is one word: a count of readers and three flags. Whoever
// cannot enter queues on a mutex. The holder of that mutex, the head, is the
// only waiter that watches the word.
//
//  1. Nobody starves. A head that does not get in at once raises the waiting
//     flag by an add, which cannot fail. That sends every newcomer to the queue,
//     so the head waits only for those already inside; and [sync.Mutex] lets
//     every waiter become the head in the end.
//  2. No wake-up is lost. The head raises the sleeping flag by a
//     compare-and-swap on a word that still shuts it out. A release that comes
//     earlier makes the swap fail, and one that comes later sees the flag.
//
// Between one head's entry and the next one's arrival, a running goroutine may
// enter past the queue. That keeps the lock busy while a waiter is woken.
package lwlock
