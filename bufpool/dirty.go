package bufpool

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/sorted"
	"github.com/bufmap/bufmap/mapping"
)

// This file keeps track of changes: which frames may have them, and their LSNs.

// A dirtyList has every frame that is dirty, being written or locked for changing, in the
// order of their keys, so that a flush of a range need look at no other. A frame stays on it
// until it is reused, or a flush finds it clean and unpinned, so most changes cost it nothing.
// A frame that is not on it has no LSNs.
type dirtyList[K comparable] struct {
	mu    sync.Mutex // held while a frame's OnDirtyList flag changes
	pages sorted.Set[listedPage[K]]
}

// A listedPage has its frame's number, since a dropped page may be listed beside a new one.
type listedPage[K comparable] struct {
	key  K
	slot int32
}

func (l *dirtyList[K]) init(order key.Order[K]) {
	l.pages = sorted.New(func(a, b listedPage[K]) int {
		return cmp.Or(order.Compare(a.key, b.key), cmp.Compare(a.slot, b.slot))
	})
}

// addToDirtyList lists f, which is pinned.
func (p *Pool[K]) addToDirtyList(f *frame) {
	if f.State().Has(frames.OnDirtyList) {
		return
	}
	p.dirtyList.mu.Lock()
	defer p.dirtyList.mu.Unlock()
	if f.JoinDirtyList() {
		p.dirtyList.pages.Add(listedPage[K]{p.keyOf(f), int32(f.Slot)})
	}
}

// removeFromDirtyList removes f if it need no longer be listed.
func (p *Pool[K]) removeFromDirtyList(f *frame) {
	p.dirtyList.mu.Lock()
	defer p.dirtyList.mu.Unlock()
	if !f.State().Has(frames.OnDirtyList) {
		return
	}
	// The key cannot change while f is listed, and the next change of its page waits for the mutex.
	if page := (listedPage[K]{p.keyOf(f), int32(f.Slot)}); f.LeaveDirtyList() {
		p.dirtyList.pages.Remove(page)
		p.changes[f.Slot].highest.Store(0)
		p.changes[f.Slot].takeLowest()
	}
}

// A keyRange is the keys from first to last, in the order that Flush writes. Nil is every key.
type keyRange[K comparable] struct{ first, last K }

func (p *Pool[K]) checkRange(r *keyRange[K]) error {
	if r != nil && p.order.Compare(r.first, r.last) > 0 {
		return fmt.Errorf("bufpool: the range is reversed: its first key, %v, comes after its last, %v", r.first, r.last)
	}
	return nil
}

// dirtyPages returns the listed pages of a range, in order. It locks the list for a few at a time.
func (p *Pool[K]) dirtyPages(r *keyRange[K]) (pages []pageRef[K]) {
	l := &p.dirtyList
	l.mu.Lock()
	defer l.mu.Unlock()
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
		l.mu.Lock() //nolint:staticcheck,gocritic // Others get their turn in between.
		some = l.pages.After(last)
	}
	return pages
}

// markDirty records a change of f, which is pinned. A write clears the flag before it
// copies, so one that is still to clear it will copy this change too.
func (p *Pool[K]) markDirty(f *frame, lsn uint64) {
	p.addToDirtyList(f)
	storeMax(&p.changes[f.Slot].highest, lsn)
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
}

func (c *changes) lowest() uint64     { return ^c.notLowest.Load() }
func (c *changes) takeLowest() uint64 { return ^c.notLowest.Swap(0) }
func (c *changes) include(lsn uint64) { storeMax(&c.notLowest, ^lsn) }

// storeMax makes n at least floor, and returns it.
func storeMax(n *atomic.Uint64, floor uint64) uint64 {
	for {
		if old := n.Load(); old >= floor || n.CompareAndSwap(old, floor) {
			return max(old, floor)
		}
	}
}
