package bufpool

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/mapping"
)

// A freelist is a queue of frames that were empty or cold when they were added.
// A cold one keeps its page, and may be in use again by the time that it is
// taken (rule 6). A frame's listed flag keeps it from being added twice, so the
// queue needs one place a frame.
type freelist struct {
	length atomic.Int32 // changed under mu, read anywhere

	mu    sync.Mutex
	slots []mapping.Slot // a circle
	front int
}

// An end is where a frame joins the freelist. Emptied frames go to the front,
// since reusing them evicts nothing.
type end bool

const atFront, atBack end = true, false

func (l *freelist) len() int { return int(l.length.Load()) }

// grow makes room for so many frames.
func (l *freelist) grow(frames int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.slots; frames > len(old) {
		l.slots = make([]mapping.Slot, max(frames, 2*len(old)))
		copy(l.slots[copy(l.slots, old[l.front:]):], old[:l.front])
		l.front = 0
	}
}

// list adds f to the freelist, unless a shrink has left it out.
func (p *Pool[K]) list(f *frame, at end) {
	if p.size.includes(f) {
		p.free.add(f, at)
	}
}

// add lists f, unless it is listed.
func (l *freelist) add(f *frame, at end) {
	if f.raise(listed).any(listed) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	place := l.front + l.len()
	if at == atFront {
		l.front = (l.front + len(l.slots) - 1) % len(l.slots)
		place = l.front
	}
	l.slots[place%len(l.slots)] = f.slot
	l.length.Add(1)
}

// take returns the frame at the front, or nil.
func (l *freelist) take(frames []frame) *frame {
	if l.len() == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.len() == 0 {
		return nil
	}
	f := &frames[l.slots[l.front]]
	l.front = (l.front + 1) % len(l.slots)
	l.length.Add(-1)
	f.lower(listed)
	return f
}
