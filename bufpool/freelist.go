package bufpool

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/deque"
	"github.com/bufmap/bufmap/mapping"
)

// A freelist is a queue of frames that were empty or cold when they were added.
// A cold one keeps its page, and may be in use again by the time that it is
// taken (rule 6). A frame's onFreelist flag keeps it from being added twice.
type freelist struct {
	length atomic.Int32 // changed under mu, read anywhere

	mu    sync.Mutex
	slots deque.Deque[mapping.Slot]
}

// An end is where a frame joins the freelist. Empty frames go to the front,
// since reusing them evicts nothing.
type end bool

const atFront, atBack end = true, false

func (l *freelist) len() int { return int(l.length.Load()) }

// addToFreelist adds f, unless it is there or a shrink has left it out.
func (p *Pool[K]) addToFreelist(f *frame, at end) {
	if !p.size.includes(f) || !f.joinFreelist() {
		return
	}
	l := &p.freelist
	l.mu.Lock()
	defer l.mu.Unlock()
	if at == atFront {
		l.slots.PushFront(f.slot)
	} else {
		l.slots.PushBack(f.slot)
	}
	l.length.Add(1)
}

// takeFromFreelist returns the first frame that is within the pool's size, or nil.
func (p *Pool[K]) takeFromFreelist() *frame {
	l := &p.freelist
	if l.len() == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for slot, ok := l.slots.PopFront(); ok; slot, ok = l.slots.PopFront() {
		l.length.Add(-1)
		f := p.frame(slot)
		f.leaveFreelist()
		if p.size.includes(f) {
			return f
		}
	}
	return nil
}

// claimEmpty claims the frame at the front of the freelist, if it has no page.
func (p *Pool[K]) claimEmpty() *frame {
	for f := p.takeFromFreelist(); f != nil; f = p.takeFromFreelist() {
		if f.state().has(mapped) {
			p.addToFreelist(f, atFront)
			break
		}
		if p.evictClean(f) {
			return f
		}
	}
	return nil
}

// emptyFrames counts those that claimEmpty could take.
func (p *Pool[K]) emptyFrames() (n int) {
	l := &p.freelist
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := 0; i < l.slots.Len() && !p.frame(*l.slots.At(i)).state().has(mapped); i++ {
		if int(*l.slots.At(i)) < p.size.frames() {
			n++
		}
	}
	return n
}
