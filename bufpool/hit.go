package bufpool

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/internal/reflog"
	"github.com/bufmap/bufmap/mapping"
)

// This file begins every fetch, and serves the pages that the pool has: by the fast
// paths of Get and View, or else by slowHit. miss.go brings in the others. The fast paths
// repeat a few lines, since a function of them would not inline.

// Get returns the page, pinned, and reads it from the store if the pool does
// not have it. However many callers miss together, one reads and the rest wait,
// each for as long as its own ctx allows.
//
// A hit allocates nothing, takes no lock of the pool's and does not look at ctx.
// With Config.MissCurve, a hit on a sampled page may lock and allocate.
// A miss may first have to write another page. If that fails it tries a few
// others, and if no frame can be had it returns the first write's error.
func (p *Pool[K]) Get(ctx context.Context, k K) (Page[K], error) {
	if p.slowPath.Load() != 0 && !p.enter(reflog.Get, k) {
		return Page[K]{}, ErrClosed
	}
	var slot mapping.Slot
	switch {
	case p.direct != nil:
		slot, _ = p.direct.Lookup(k)
	case p.builtin != nil:
		slot, _ = p.builtin.Lookup(k)
	default:
		slot, _ = p.mapper.Lookup(k)
	}
	if uint(slot) < uint(len(p.table.Headers)) {
		f := &p.table.Headers[slot]
		// Rules 2 and 1 of package frames: pin, test the state, and only then read the key.
		if f.PinAndCountHit().FastHit() && p.layout.Same(&f.Key, key.Load(k)) || p.curve.watchedGet(f, k) {
			policy.Touch(&p.usage, slot)
			return Page[K]{pool: p, frame: f, hold: pinned}, nil
		}
		p.table.TakeBackHit(f)
		p.table.Unpin(f)
	}
	return p.fetch(ctx, &request[K]{key: k}, slot)
}

// View calls read once with the page, and returns its error or the fetch's. It is
// Get, RLock, read, RUnlock and Release in one call, and the fastest way to read:
// a hit on a page that nobody is changing allocates nothing, and writes to no
// memory that other readers use. With Config.MissCurve, a hit on a sampled page
// may do both, and take a lock.
//
// While the page is locked for changing, View waits as RLock does, until ctx ends.
//
// read must not change the page or keep it. It may fetch or view other pages, as
// the holder of a read lock may. If it panics, nothing stays held.
func (p *Pool[K]) View(ctx context.Context, k K, read func(page []byte) error) error {
	return p.view(ctx, nil, k, read)
}

func (p *Pool[K]) view(ctx context.Context, ring *Ring[K], k K, read func([]byte) error) error {
	if p.slowPath.Load() != 0 && !p.enter(ring.getOp(), k) {
		return ErrClosed
	}
	var slot mapping.Slot
	switch {
	case p.direct != nil:
		slot, _ = p.direct.Lookup(k)
	case p.builtin != nil:
		slot, _ = p.builtin.Lookup(k)
	default:
		slot, _ = p.mapper.Lookup(k)
	}
	if uint(slot) >= uint(len(p.table.Headers)) {
		return p.viewPinned(ctx, ring, k, false, slot, read)
	}
	f, h := &p.table.Headers[slot], p.table.Hazard(slot)
	// Rule 11. The state is tested before the key, because of rule 1.
	if !h.Set(slot) || (!f.FastView(0) || !p.layout.Same(&f.Key, key.Load(k))) && !p.keepHazard(h, f, k, ring, true) {
		return p.viewPinned(ctx, ring, k, false, slot, read)
	}
	defer func() {
		if !h.Clear(f, 1) {
			p.table.AfterClear(h, f)
		}
	}()
	if ring == nil {
		policy.Touch(&p.usage, slot)
	}
	return read(p.table.Page(slot))
}

// TryView is View for a page that can be served at once, and reports whether it called
// read. It never reads the store, and never waits for a read or a lock; only for
// the writer of a recording, if that is slow.
func (p *Pool[K]) TryView(k K, read func(page []byte)) bool {
	var slot mapping.Slot
	if p.direct != nil {
		slot, _ = p.direct.Lookup(k)
	} else {
		slot, _ = p.mapper.Lookup(k)
	}
	if uint(slot) >= uint(len(p.table.Headers)) {
		return false
	}
	f, h := &p.table.Headers[slot], p.table.Hazard(slot)
	if p.slowPath.Load() != 0 || !h.Set(slot) ||
		(!f.FastView(0) || !p.layout.Same(&f.Key, key.Load(k))) && !p.keepHazard(h, f, k, nil, false) {
		return p.tryViewPinned(k, f, read)
	}
	defer func() {
		if !h.Clear(f, 1) {
			p.table.AfterClear(h, f)
		}
	}()
	policy.Touch(&p.usage, slot)
	read(p.table.Page(slot))
	return true
}

// keepHazard is called when a fast path's check fails. If only the frame's Watched flag failed
// it, the View goes on. Otherwise it clears the hazard pointer and reports false.
func (p *Pool[K]) keepHazard(h *frames.Hazard, f *frame, k K, ring *Ring[K], mayWait bool) bool {
	keep := p.curve.watchedView(f, k, ring, mayWait)
	if !keep && !h.Clear(f, 0) {
		p.table.AfterClear(h, f)
	}
	return keep
}

// A frame that was lately locked for changing gets its reader bias only on one hit in
// hitsPerBias. A writer pays for the bias with a search of the hazard
// table, which a page that is changed as often as it is read would never repay. It is
// a prime, so that Gets which alternate with the Views do not keep it from coming up.
const hitsPerBias = 7

// viewPinned is View by a pin and the read lock; slot is the lookup's result.
func (p *Pool[K]) viewPinned(ctx context.Context, ring *Ring[K], k K, counted bool, slot mapping.Slot, read func([]byte) error) error {
	r := &request[K]{key: k, ring: ring, counted: counted}
	page, err := p.fetch(ctx, r, slot)
	if err != nil {
		return err
	}
	if err := page.frame.Lock.RLockContext(ctx); err != nil {
		page.Release()
		return err
	}
	return p.viewLocked(r, page.frame, read)
}

// tryViewPinned is the slow path of TryView. Only a hit is recorded: after a miss, the
// View or the Put that follows stands for the reference.
func (p *Pool[K]) tryViewPinned(k K, f *frame, read func([]byte)) bool {
	if p.closing.begun.Load() {
		return false
	}
	r := request[K]{key: k, kind: forTryView}
	if f.Pin()&(frames.Valid|frames.Draining|frames.Closed|frames.PinsHigh) != frames.Valid || f.Key != p.words(k) || !f.Lock.TryRLock() {
		p.table.Unpin(f)
		return false
	}
	p.noteUse(&r, f)
	p.curve.slowHit(&r, f)
	p.table.CountHit(f)
	return p.viewLocked(&r, f, func(page []byte) error {
		p.record(reflog.Get, k)
		read(page)
		return nil
	}) == nil
}

// viewLocked shows the page of f, which is pinned and read-locked, and lets go of both.
func (p *Pool[K]) viewLocked(r *request[K], f *frame, read func([]byte) error) error {
	defer func() {
		f.Lock.RUnlock()
		p.table.Unpin(f)
	}()
	// Rule 12. A first use sets no bias, since many a page is evicted without a second.
	if s := f.State(); !r.firstUse && !s.Has(frames.Biased) && (!s.Has(frames.OnDirtyList) || s.Hits()%hitsPerBias == 0) {
		f.SetBias()
	}
	return read(p.bytes(f))
}

// enter begins a fetch, and reports whether the pool is open. A fetch that it refuses
// touches no frame, so Close cannot take it for a leak.
func (p *Pool[K]) enter(op reflog.Op, k K) bool {
	p.record(op, k)
	return !p.closing.begun.Load()
}

// slowHit pins f, which a lookup gave, and serves the request from it (rule 2). It keeps
// the pin only if it returns nil.
func (p *Pool[K]) slowHit(ctx context.Context, r *request[K], f *frame) error {
	s := f.Pin()
	if holds := s.Has(frames.Mapped) && f.Key == p.words(r.key); !holds || s.Has(frames.Closed|frames.PinsHigh|frames.Dropped|frames.Draining) {
		p.table.Unpin(f)
		switch {
		case s.Has(frames.Closed):
			return ErrClosed
		case !holds:
			return lookAgainAfter(p.table.WaitWhileSet(ctx, f, frames.Claimed))
		case s.Has(frames.PinsHigh):
			return fmt.Errorf("bufpool: page %v has %d pins, which is the limit; release each Page", r.key, s.Pins()-1)
		case s.Has(frames.Dropped): // Rule 8: the key cannot be used again until the old I/O has ended.
			return lookAgainAfter(p.table.WaitWhile(ctx, f, state.IsBeingDropped))
		}
		return lookAgainAfter(p.table.WaitWhileSet(ctx, f, frames.Draining))
	}
	p.noteUse(r, f)
	if !s.Has(frames.Valid) {
		switch takeOver, err := p.awaitRead(ctx, r, f); {
		case err != nil:
			p.table.Unpin(f)
			return err
		case takeOver:
			return p.finishRead(ctx, r, pageRef[K]{key: r.key, frame: f})
		}
	}
	p.curve.slowHit(r, f)
	switch {
	case r.kind.creates():
		return p.overwrite(r, f)
	case r.kind == forPut:
		return p.reconcile(ctx, r, f)
	case !r.counted || !r.firstUse:
		p.table.CountHit(f)
	}
	return nil
}

// noteUse tells the policy of a slow hit on f, which is pinned.
func (p *Pool[K]) noteUse(r *request[K], f *frame) {
	if p.table.ClearPrefetched(f) {
		r.firstUse = true
		p.policy.Admit(f.Slot, policy.Hash(f.Key), r.origin())
	} else if r.ring == nil {
		policy.Touch(&p.usage, f.Slot)
	}
}

func lookAgainAfter(waitErr error) error { return cmp.Or(waitErr, errLookAgain) }
