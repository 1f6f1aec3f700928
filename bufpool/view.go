package bufpool

import (
	"context"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// View calls read once with the page, and returns its error or the fetch's. It is
// Get, RLock, read, RUnlock and Release in one call, and the fastest way to read:
// a hit on a page that nobody is changing allocates nothing, and writes to no
// memory that other readers use.
//
// While the page is locked for changing, View waits as RLock does, whatever
// becomes of ctx.
//
// read must not change the page or keep it. It may fetch or view other pages, as
// the holder of a read lock may. If it panics, nothing stays held.
func (p *Pool[K]) View(ctx context.Context, k K, read func(page []byte) error) error {
	return p.view(ctx, nil, k, read)
}

func (p *Pool[K]) view(ctx context.Context, ring *Ring[K], k K, read func([]byte) error) error {
	if p.recorder.Load() != nil {
		p.record(request[K]{ring: ring}.op(), k)
	}
	// Get has these lines too. A function of them would not inline.
	var slot mapping.Slot
	switch {
	case p.direct != nil:
		slot, _ = p.direct.Lookup(k)
	case p.builtin != nil:
		slot, _ = p.builtin.Lookup(k)
	default:
		slot, _ = p.mapper.Lookup(k)
	}
	if uint(slot) < uint(len(p.arena.Headers)) {
		f, place := &p.arena.Headers[slot], p.place(slot)
		// This is what the place holds if it has no post, and its count is not high.
		free := place.Load() &^ (postBits | viewsHigh)
		if place.CompareAndSwap(free, free+uint64(slot)+1) {
			// Rule 11. The state is tested first, because of rule 1.
			if f.state().plainView() && p.layout.Same(&f.key, key.Load(k)) {
				defer func() {
					if place.Store(free + oneView); f.state().awaitsViewers() {
						p.wake(f)
					}
				}()
				if ring == nil {
					policy.Touch(&p.marks, slot)
				}
				return read(p.arena.Page(slot))
			}
			if place.Store(free); f.state().awaitsViewers() {
				p.wake(f)
			}
		} else if place.CompareAndSwap(free|viewsHigh, 0) {
			p.counts.hits.Add(int64((free | viewsHigh) >> viewShift))
		}
	}
	return p.viewPinned(ctx, request[K]{key: k, ring: ring}, slot, read)
}

// reopenEvery is the number of hits in which a contested frame is opened once. To
// close it costs a search of the board, which a page that is changed as often as
// it is read would never repay.
const reopenEvery = 8

// viewPinned is View by its definition. It goes on from a lookup that gave slot.
func (p *Pool[K]) viewPinned(ctx context.Context, r request[K], slot mapping.Slot, read func([]byte) error) error {
	page, err := p.fetch(ctx, r, slot)
	if err != nil {
		return err
	}
	defer page.Release()
	page.RLock()
	defer page.RUnlock()
	// Rule 12. A miss opens nothing, since many a page is evicted without a hit.
	f := page.frame
	if s := f.state(); slot != mapping.NoSlot && !s.any(open) && (!s.any(contested) || s.hits()%reopenEvery == 0) {
		f.raise(open)
	}
	return read(p.bytes(f))
}
