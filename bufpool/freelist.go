package bufpool

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/deque"
	"github.com/bufmap/bufmap/mapping"
)

// A freelist has the frames that were empty or cold when they were added. A cold one
// keeps its page, and either kind may be in use by the time that it is taken (rule 6).
type freelist struct {
	empty frameList // a stack; to reuse these evicts nothing, so they go first
	cold  frameList // a queue, which the background writer fills
}

type frameList struct {
	flag   state        // keeps a frame from being added twice
	length atomic.Int32 // changed under mu, read anywhere

	mu    sync.Mutex
	slots deque.Deque[mapping.Slot]
}

func (l *frameList) len() int { return int(l.length.Load()) }
func (l *freelist) len() int  { return l.empty.len() + l.cold.len() }

// addToFreelist adds f, unless it is there or a shrink has left it out.
func (p *Pool[K]) addToFreelist(l *frameList, f *frame) {
	if !p.size.includes(f) || !f.joinList(l.flag) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.flag == onEmptyList {
		l.slots.PushFront(f.slot)
	} else {
		l.slots.PushBack(f.slot)
	}
	l.length.Add(1)
}

// takeFromFreelist returns the first frame that is within the pool's size, or nil.
func (p *Pool[K]) takeFromFreelist(l *frameList) *frame {
	if l.len() == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for slot, ok := l.slots.PopFront(); ok; slot, ok = l.slots.PopFront() {
		l.length.Add(-1)
		f := p.frame(slot)
		f.leaveList(l.flag)
		if p.size.includes(f) {
			return f
		}
	}
	return nil
}

// claimEmpty claims a frame that has no page, or returns nil.
func (p *Pool[K]) claimEmpty() *frame {
	for {
		if f := p.takeFromFreelist(&p.freelist.empty); f == nil || !f.state().has(mapped) && p.evictClean(f) {
			return f
		}
	}
}
