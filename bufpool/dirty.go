package bufpool

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// This file keeps track of changes: which frames may have them, and their LSNs.

// A dirtyList has every frame that is dirty, being written or locked for changing, so
// that a flush need look at no other. A frame stays on it until it is reused, or somebody
// finds it clean and unpinned, so most changes cost it nothing. A frame that is not on it
// has no LSNs.
//
// It is a linked list for each extent, so that a range passes over other files' pages a
// thousand at a time.
type dirtyList[K comparable] struct {
	length atomic.Int32 // changed under mu, read anywhere

	mu      sync.Mutex // held while a frame's onDirtyList flag or its links change
	extents []extent[K]
	index   map[K]int // of extents, by first key
}

// An extent is up to extentPages neighbouring pages.
type extent[K comparable] struct {
	first K
	head  mapping.Slot
}

const extentPages = 1024

// changes is what is kept of a frame that is on the dirty list.
type changes struct {
	lsnRange
	// written is the number of flushes that had begun before the last write that succeeded.
	written        atomic.Uint64
	previous, next mapping.Slot
}

func (l *dirtyList[K]) len() int { return int(l.length.Load()) }

func (p *Pool[K]) extentOf(f *frame) K { return p.order.RoundDown(key.From[K](f.key), extentPages) }

// addToDirtyList lists f, which is pinned.
func (p *Pool[K]) addToDirtyList(f *frame) {
	if f.state().has(onDirtyList) {
		return
	}
	l, first := &p.dirtyList, p.extentOf(f)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !f.joinDirtyList() {
		return
	}
	i, found := l.index[first]
	if !found {
		i = len(l.extents)
		l.index[first], l.extents = i, append(l.extents, extent[K]{first, mapping.NoSlot})
	}
	c, e := &p.changes[f.slot], &l.extents[i]
	c.previous, c.next = mapping.NoSlot, e.head
	if found {
		p.changes[e.head].previous = f.slot
	}
	e.head = f.slot
	l.length.Add(1)
}

// removeFromDirtyList removes f, which is claimed for reuse.
func (p *Pool[K]) removeFromDirtyList(f *frame) {
	l, first := &p.dirtyList, p.extentOf(f)
	l.mu.Lock()
	defer l.mu.Unlock()
	if f.leaveDirtyListForReuse() {
		p.unlink(l.index[first], f.slot)
	}
}

// unlink follows the clearing of the flag of a frame in extent i. A change that comes
// next waits for the list's lock, so the LSNs can be reset.
func (p *Pool[K]) unlink(i int, slot mapping.Slot) {
	l, c := &p.dirtyList, &p.changes[slot]
	c.reset()
	l.length.Add(-1)
	if c.next != mapping.NoSlot {
		p.changes[c.next].previous = c.previous
	}
	switch {
	case c.previous != mapping.NoSlot:
		p.changes[c.previous].next = c.next
	case c.next != mapping.NoSlot:
		l.extents[i].head = c.next
	default:
		last := len(l.extents) - 1
		l.index[l.extents[last].first] = i
		delete(l.index, l.extents[i].first)
		l.extents[i], l.extents = l.extents[last], l.extents[:last]
	}
}

// dirtyFrames returns the listed frames of the extents that meet the range, and removes
// those that need no longer be listed. It locks the list for one extent at a time.
func (p *Pool[K]) dirtyFrames(r keyRange[K]) (slots []mapping.Slot) {
	l := &p.dirtyList
	r.first = p.order.RoundDown(r.first, extentPages)
	var firsts []K
	l.mu.Lock()
	for _, e := range l.extents {
		if p.inRange(r, e.first) {
			firsts = append(firsts, e.first)
		}
	}
	l.mu.Unlock()
	for _, first := range firsts {
		l.mu.Lock()
		if i, found := l.index[first]; found {
			for slot := l.extents[i].head; slot != mapping.NoSlot; slot = p.changes[slot].next {
				if p.frame(slot).leaveDirtyList() {
					p.unlink(i, slot)
				} else {
					slots = append(slots, slot)
				}
			}
		}
		l.mu.Unlock()
	}
	return slots
}

// emptyDirtyList removes frames until it meets one that must stay.
func (p *Pool[K]) emptyDirtyList() {
	for l, removed := &p.dirtyList, true; removed; {
		l.mu.Lock()
		last := len(l.extents) - 1
		removed = last >= 0 && p.frame(l.extents[last].head).leaveDirtyList()
		if removed {
			p.unlink(last, l.extents[last].head)
		}
		l.mu.Unlock()
	}
}

// noteChange is all of markDirty but the flag.
func (p *Pool[K]) noteChange(f *frame, lsn uint64) {
	p.addToDirtyList(f)
	p.changes[f.slot].include(lsn)
}

// markDirty records a change of f, which is pinned. A write clears the flag before it
// copies, so one that is still to clear it will copy this change too.
func (p *Pool[K]) markDirty(f *frame, lsn uint64) {
	p.noteChange(f, lsn)
	if !f.state().has(dirty) {
		f.markDirty()
	}
}

// An lsnRange has the LSNs of a page's changes. The zero value has none.
type lsnRange struct {
	// highest is how far the log must be durable before the page is written.
	highest atomic.Uint64
	// notLowest is the complement of the lowest LSN among the changes that no write
	// has copied. A write takes it, and puts it back if it fails.
	notLowest atomic.Uint64
}

func (r *lsnRange) include(lsn uint64) {
	storeMax(&r.highest, lsn)
	storeMax(&r.notLowest, ^lsn)
}

func (r *lsnRange) lowest() uint64     { return ^r.notLowest.Load() }
func (r *lsnRange) takeLowest() uint64 { return ^r.notLowest.Swap(0) }
func (r *lsnRange) putBack(lsn uint64) { storeMax(&r.notLowest, ^lsn) }

func (r *lsnRange) reset() {
	r.highest.Store(0)
	r.notLowest.Store(0)
}

// storeMax makes n at least floor, and returns it.
func storeMax(n *atomic.Uint64, floor uint64) uint64 {
	for {
		if old := n.Load(); old >= floor || n.CompareAndSwap(old, floor) {
			return max(old, floor)
		}
	}
}
