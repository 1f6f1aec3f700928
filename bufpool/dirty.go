package bufpool

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/mapping"
)

// This file keeps track of changes: which frames may have them, and their LSNs.

// A dirtyList has every frame that is dirty, being written or locked for changing, so
// that a flush need look at no other. A frame stays on it, through evictions too, until
// somebody finds it clean and unpinned. So most changes cost it nothing.
type dirtyList struct {
	length atomic.Int32 // changed under mu, read anywhere

	mu    sync.Mutex // held while a frame's onDirtyList flag changes
	slots []mapping.Slot
}

func (l *dirtyList) len() int { return int(l.length.Load()) }

// add lists f, which is pinned.
func (l *dirtyList) add(f *frame) {
	if f.state().has(onDirtyList) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if f.joinDirtyList() {
		l.slots = append(l.slots, f.slot)
		l.length.Add(1)
	}
}

func (l *dirtyList) snapshot() []mapping.Slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.slots)
}

// pruneDirtyList removes clean frames, from the newest entry back, until it has met so
// many that must stay. It takes the lock for each, so that no change waits long.
func (p *Pool[K]) pruneDirtyList(staying int) {
	l := &p.dirtyList
	for i := l.len() - 1; i >= 0 && staying > 0; i-- {
		l.mu.Lock()
		if last := len(l.slots) - 1; i <= last && p.frame(l.slots[i]).leaveDirtyList() {
			l.slots[i], l.slots = l.slots[last], l.slots[:last]
			l.length.Add(-1)
		} else {
			staying--
		}
		l.mu.Unlock()
	}
}

// noteChange is all of markDirty but the flag.
func (p *Pool[K]) noteChange(f *frame, lsn uint64) {
	p.dirtyList.add(f)
	p.lsns[f.slot].include(lsn)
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
	// Most pages are never changed, and a load is cheaper than an atomic store.
	if r.highest.Load()|r.notLowest.Load() != 0 {
		r.highest.Store(0)
		r.notLowest.Store(0)
	}
}

// storeMax makes n at least floor, and returns it.
func storeMax(n *atomic.Uint64, floor uint64) uint64 {
	for {
		if old := n.Load(); old >= floor || n.CompareAndSwap(old, floor) {
			return max(old, floor)
		}
	}
}
