package frames

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/deque"
	"github.com/bufmap/bufmap/mapping"
)

// A freelist has every empty frame, and some that have been taken by another way (rule 6).
type freelist struct {
	length atomic.Int32 // changed under mu, read anywhere
	mu     sync.Mutex
	slots  deque.Deque[mapping.Slot]
}

// Free returns about how many frames are empty.
func (t *Table) Free() int { return int(t.freelist.length.Load()) }

// listIfEmpty adds f if it is empty or about to be, unless it is there.
func (t *Table) listIfEmpty(f *Frame, first bool) {
	if f.State().Has(Mapped|Claimed) || !t.Includes(f) || !f.joinFreelist() {
		return
	}
	l := &t.freelist
	l.mu.Lock()
	defer l.mu.Unlock()
	if first {
		l.slots.PushFront(f.Slot)
	} else {
		l.slots.PushBack(f.Slot)
	}
	l.length.Add(1)
}

// NextEmpty takes an empty frame off the freelist, or returns nil. The caller must try to
// claim it: if that fails and the frame stays empty, it is listed again, at the back.
func (t *Table) NextEmpty() *Frame {
	l := &t.freelist
	if l.length.Load() == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for range l.slots.Len() {
		slot, _ := l.slots.PopFront()
		f := t.At(slot)
		if t.IsViewed(f, f.State()) { // Its page was dropped during a View.
			l.slots.PushBack(f.Slot)
			continue
		}
		l.length.Add(-1)
		if f.leaveFreelist().IsEmpty() && t.Includes(f) {
			return f
		}
	}
	return nil
}
