package lwlock

import "sync"

// The state word. The flags lie above the count, so one comparison with
// readers tells whether any is raised.
const (
	reader    uint32 = 1
	readers   uint32 = 1<<29 - 1 // the mask of the count
	sleeping  uint32 = 1 << 29   // the head must be woken
	waiting   uint32 = 1 << 30   // there is a head, and newcomers must queue
	exclusive uint32 = 1 << 31   // adding it twice leaves the word as it was
)

// A mode is a way to hold a lock.
type mode struct {
	claim     uint32 // what a holder adds to the word
	conflicts uint32 // the bits that shut it out
}

var (
	reading = mode{claim: reader, conflicts: exclusive}
	writing = mode{claim: exclusive, conflicts: exclusive | readers}
)

// A word is a lock's state, however its form keeps changes to it atomic.
type word interface {
	Load() uint32
	Add(delta uint32) uint32
	CompareAndSwap(old, next uint32) bool
}

// A queue is the slow path of every form.
type queue struct {
	// turn is held by the head.
	turn sync.Mutex
	// bed is a semaphore: the head sleeps by locking it a second time, and
	// whoever lowers the sleeping flag unlocks it. Unlike a channel it needs
	// no constructor and holds no pointer, and it spins a little before it
	// parks. Spinning on the word as well measured slower.
	bed sync.Mutex
}

// acquire waits for its turn, and then for the holders to leave.
func (q *queue) acquire(w word, m mode) {
	q.turn.Lock()
	defer q.turn.Unlock()
	for {
		s := w.Load()
		open := s&m.conflicts == 0
		switch {
		case open && w.CompareAndSwap(s, s&^waiting+m.claim):
			return
		case s&waiting == 0:
			// Busy readers could make every swap fail. Only the head changes
			// this flag, so an add is exact.
			w.Add(waiting)
		case !open:
			q.sleep(w, s)
		}
	}
}

// sleep blocks until a release, unless the word is no longer s.
func (q *queue) sleep(w word, s uint32) {
	q.bed.Lock()
	if w.CompareAndSwap(s, s|sleeping) {
		q.bed.Lock() // Blocks until wake.
	}
	q.bed.Unlock()
}

// wake rouses the head if it sleeps. Waking it in vain is harmless.
func (q *queue) wake(w word) {
	for s := w.Load(); s&sleeping != 0; s = w.Load() {
		if w.CompareAndSwap(s, s&^sleeping) {
			q.bed.Unlock()
			return
		}
	}
}

// readerLeft follows a reader's departure that left the word as s.
func (q *queue) readerLeft(w word, s uint32) {
	if s&readers == readers {
		panic("lwlock: RUnlock of a lock that has no reader")
	}
	if s&writing.conflicts == 0 {
		q.wake(w)
	}
}

// writerLeft follows a writer's departure that left the word as s.
func (q *queue) writerLeft(w word, s uint32) {
	if s&exclusive != 0 {
		panic("lwlock: Unlock of a lock that has no writer")
	}
	q.wake(w)
}
