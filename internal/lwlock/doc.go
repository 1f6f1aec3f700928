// Package lwlock has PostgreSQL's lightweight reader-writer lock in the three
// forms that its developers compared, and a spinlock.
//
// The forms have the methods of [sync.RWMutex], and differ only in how a reader
// enters:
//
//   - [RWLock] by one atomic add, so that no reader ever delays another.
//     [Unpadded] is the same lock for a struct that lays out its own cache lines.
//   - [CASLock] by a compare-and-swap, repeated if another reader came between.
//   - [GuardedLock] under a spinlock.
//
// Every zero value is an unlocked lock. None may be copied after use, and a
// goroutine must not take a read lock twice: a writer may have queued between.
//
// # Waiting
//
// A lock's state is one word: a count of readers and three flags. Whoever
// cannot enter queues on a mutex. The holder of that mutex, the head, is the
// only waiter that watches the word.
//
//  1. Nobody starves. The head raises the waiting flag, which sends every
//     newcomer to the queue, so it waits only for those already inside; and
//     [sync.Mutex] lets every waiter become the head in the end.
//  2. No wake-up is lost. The head raises the sleeping flag by a
//     compare-and-swap on a word that still shuts it out. A release that comes
//     earlier makes the swap fail, and one that comes later sees the flag.
//
// Between one head's entry and the next one's arrival, a running goroutine may
// enter past the queue. That keeps the lock busy while a waiter is woken.
package lwlock
