package bufpool

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/internal/sorted"
	"github.com/bufmap/bufmap/mapping"
)

// This file keeps track of changes: which frames may have them, and their LSNs.

// A dirtyList has every frame that is dirty, being written or locked for changing, so that a
// flush need look at no other. A frame stays on it until it is reused, or a flush finds it clean
// and unpinned, so most changes cost it nothing. A frame that is not on it has no LSNs.
type dirtyList[K comparable] struct {
	mu sync.Mutex // held while a frame's OnDirtyList flag changes
	// pages are in order, for WriteRange. That costs a change much, so the recent pages of
	// one file, which in most pools is all of them, are put in order only by a flush.
	pages  sorted.Set[listedPage[K]]
	recent []*frame
}

// A listedPage has its frame's number, since a dropped page may be listed beside a new one.
type listedPage[K comparable] struct {
	key  K
	slot int32
}

func (p *Pool[K]) compareListed(a, b listedPage[K]) int {
	return cmp.Or(p.order.Compare(a.key, b.key), cmp.Compare(a.slot, b.slot))
}

// addToDirtyList lists f, which is pinned.
func (p *Pool[K]) addToDirtyList(f *frame) {
	if f.State().Has(frames.OnDirtyList) {
		return
	}
	l := &p.dirtyList
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !f.JoinDirtyList():
	case len(l.recent) == 0 || p.order.SameFile(p.keyOf(l.recent[0]), p.keyOf(f)):
		l.recent = append(l.recent, f)
		p.changes[f.Slot].recent = int32(len(l.recent))
	default:
		l.pages.Add(listedPage[K]{p.keyOf(f), int32(f.Slot)})
	}
}

// removeFromDirtyList removes f if it need no longer be listed.
func (p *Pool[K]) removeFromDirtyList(f *frame) {
	l, c := &p.dirtyList, &p.changes[f.Slot]
	l.mu.Lock()
	defer l.mu.Unlock()
	if !f.State().Has(frames.OnDirtyList) {
		return
	}
	// The key cannot change while f is listed, and the next change of its page waits for the mutex.
	page := listedPage[K]{p.keyOf(f), int32(f.Slot)}
	if !f.LeaveDirtyList() {
		return
	}
	if c.recent > 0 {
		p.removeFromRecent(f)
	} else {
		l.pages.Remove(page)
	}
	c.highest.Store(0)
	c.takeLowest()
}

// removeFromRecent moves the last into f's place.
func (p *Pool[K]) removeFromRecent(f *frame) {
	l, c := &p.dirtyList, &p.changes[f.Slot]
	last := l.recent[len(l.recent)-1]
	l.recent[c.recent-1], p.changes[last.Slot].recent = last, c.recent
	l.recent, c.recent = l.recent[:len(l.recent)-1], 0
}

// A keyRange is the keys from first to last, in the order that Flush writes. Nil is every key.
type keyRange[K comparable] struct{ first, last K }

func (p *Pool[K]) checkRange(r *keyRange[K]) error {
	if r != nil && p.order.Compare(r.first, r.last) > 0 {
		return fmt.Errorf("bufpool: the range is reversed: its first key, %v, comes after its last, %v", r.first, r.last)
	}
	return nil
}

// dirtyPages returns the listed pages of a range, in order.
func (p *Pool[K]) dirtyPages(r *keyRange[K]) (pages []pageRef[K]) {
	l := &p.dirtyList
	l.mu.Lock()
	defer l.mu.Unlock()
	// A frame only ever moves down, so this misses none, and waits for none that comes later.
	for i := len(l.recent); i > 0; i = min(i-1, len(l.recent)) {
		f := l.recent[i-1]
		p.removeFromRecent(f)
		l.pages.Add(listedPage[K]{p.keyOf(f), int32(f.Slot)})
		l.mu.Unlock()
		l.mu.Lock() // Others get their turn in between.
	}
	some := l.pages.First()
	if r != nil {
		some = l.pages.After(listedPage[K]{r.first, -1})
	}
	for len(some) > 0 {
		for _, page := range some {
			if r != nil && p.order.Compare(page.key, r.last) > 0 {
				return pages
			}
			pages = append(pages, pageRef[K]{key: page.key, frame: p.table.At(mapping.Slot(page.slot))})
		}
		last := some[len(some)-1]
		l.mu.Unlock()
		l.mu.Lock() // Others get their turn in between.
		some = l.pages.After(last)
	}
	return pages
}

// markDirty records a change of f, which is pinned. A write clears the flag before it
// copies, so one that is still to clear it will copy this change too.
func (p *Pool[K]) markDirty(f *frame, lsn uint64) {
	p.addToDirtyList(f)
	lwlock.StoreMax(&p.changes[f.Slot].highest, lsn)
	p.changes[f.Slot].include(lsn)
	f.MarkDirty()
}

// changes is what is kept of each frame's changes.
type changes struct {
	// highest is how far the log must be durable before the page is written.
	highest atomic.Uint64
	// notLowest is the complement of the lowest LSN among the changes that no write
	// has copied. A write takes it, and puts it back if it fails.
	notLowest atomic.Uint64
	// written is the number of write batches that had begun before the last write that succeeded.
	written atomic.Uint64
	recent  int32 // one more than its place among the dirty list's recent frames, or zero
}

func (c *changes) lowest() uint64     { return ^c.notLowest.Load() }
func (c *changes) takeLowest() uint64 { return ^c.notLowest.Swap(0) }
func (c *changes) include(lsn uint64) { lwlock.StoreMax(&c.notLowest, ^lsn) }
