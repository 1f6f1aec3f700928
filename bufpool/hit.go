package bufpool

import (
	"context"
	"fmt"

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
	if uint(slot) < uint(len(p.arena.Headers)) {
		f := &p.arena.Headers[slot]
		// Rule 2. The state is tested first, because of rule 1.
		if f.pinAndCountHit().fastHit() && p.layout.Same(&f.key, key.Load(k)) {
			policy.Touch(&p.usage, slot)
			return Page[K]{pool: p, frame: f, hold: pinned}, nil
		}
		if p.curve != nil && p.curve.mayGet(slot, k) {
			return p.curve.get(slot), nil
		}
		// The hit may have left the frame already, so it comes off the total instead.
		p.counts.hits.Add(f.takeHits() - 1)
		p.unpin(f)
	}
	return p.fetch(ctx, &request[K]{key: k}, slot)
}

// View calls read once with the page, and returns its error or the fetch's. It is
// Get, RLock, read, RUnlock and Release in one call, and the fastest way to read:
// a hit on a page that nobody is changing allocates nothing, and writes to no
// memory that other readers use. With Config.MissCurve, a hit on a sampled page
// may do both, and take a lock.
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
	if uint(slot) >= uint(len(p.arena.Headers)) {
		return p.viewSlowly(ctx, ring, k, read, slot, nil)
	}
	f, h := &p.arena.Headers[slot], p.hazards.entry(slot)
	switch {
	case !h.set(slot):
		return p.viewSlowly(ctx, ring, k, read, slot, nil)
	// Rule 11. The state is tested before the key, because of rule 1.
	case !f.fastView(), !p.layout.Same(&f.key, key.Load(k)):
		return p.viewSlowly(ctx, ring, k, read, slot, h)
	}
	defer func() {
		if !h.clear(f, oneView) {
			p.afterClear(h, f)
		}
	}()
	if ring == nil {
		policy.Touch(&p.usage, slot)
	}
	return read(p.arena.Page(slot))
}

// viewSlowly is the rest of view, kept apart so that a hit has a small stack frame. slot is
// the lookup's result, and h is nil unless it points there.
func (p *Pool[K]) viewSlowly(ctx context.Context, ring *Ring[K], k K, read func([]byte) error, slot mapping.Slot, h *hazardEntry) error {
	if h == nil || !p.keepHazard(h, p.frame(slot), k, ring, true) {
		return p.viewPinned(ctx, &request[K]{key: k, ring: ring}, slot, read)
	}
	defer p.clearHazard(h, p.frame(slot), oneView)
	if ring == nil {
		policy.Touch(&p.usage, slot)
	}
	return read(p.arena.Page(slot))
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
	if uint(slot) >= uint(len(p.arena.Headers)) {
		return false
	}
	f, h := &p.arena.Headers[slot], p.hazards.entry(slot)
	if p.slowPath.Load() != 0 || !h.set(slot) {
		return p.tryViewPinned(k, f, read)
	}
	if !f.fastView() || !p.layout.Same(&f.key, key.Load(k)) { // Rule 11.
		if !p.keepHazard(h, f, k, nil, false) {
			return p.tryViewPinned(k, f, read)
		}
	}
	defer func() {
		if !h.clear(f, oneView) {
			p.afterClear(h, f)
		}
	}()
	policy.Touch(&p.usage, slot)
	read(p.arena.Page(slot))
	return true
}

// keepHazard follows a fast path's check that failed. It clears the hazard pointer, unless
// only the miss curve was in the way.
func (p *Pool[K]) keepHazard(h *hazardEntry, f *frame, k K, ring *Ring[K], mayWait bool) bool {
	if p.curve != nil && p.curve.watchedView(f, k, ring, mayWait) {
		return true
	}
	p.clearHazard(h, f, 0)
	return false
}

// hitsPerBias is the number of hits in which a frame that was lately locked for changing
// gets its reader bias once. A writer pays for the bias with a search of the hazard
// table, which a page that is changed as often as it is read would never repay. It is
// a prime, so that Gets which alternate with the Views do not keep it from coming up.
const hitsPerBias = 7

// viewPinned is View by a pin and the read lock; slot is the lookup's result.
func (p *Pool[K]) viewPinned(ctx context.Context, r *request[K], slot mapping.Slot, read func([]byte) error) error {
	page, err := p.fetch(ctx, r, slot)
	if err != nil {
		return err
	}
	page.frame.lock.RLock()
	return p.viewLocked(r, page.frame, read)
}

// tryViewPinned is the slow path of TryView. Only a hit is recorded: after a miss, the
// View or the Put that follows stands for the reference.
func (p *Pool[K]) tryViewPinned(k K, f *frame, read func([]byte)) bool {
	if p.closing.begun.Load() {
		return false
	}
	r := request[K]{key: k, try: true}
	if f.pin()&(valid|draining|poolClosed|pinsHigh) != valid || f.key != p.words(k) || !f.lock.TryRLock() {
		p.unpin(f)
		return false
	}
	p.noteUse(&r, f)
	if p.curve != nil {
		p.curve.slowHit(&r, f)
	}
	p.countHit(f)
	return p.viewLocked(&r, f, func(page []byte) error {
		p.record(reflog.Get, k)
		read(page)
		return nil
	}) == nil
}

// viewLocked shows the page of f, which is pinned and read-locked, and lets go of both.
func (p *Pool[K]) viewLocked(r *request[K], f *frame, read func([]byte) error) error {
	defer func() {
		f.lock.RUnlock()
		p.unpin(f)
	}()
	// Rule 12. A first use sets no bias, since many a page is evicted without a second.
	if s := f.state(); !r.firstUse && !s.has(readerBias) && (!s.has(onDirtyList) || s.hits()%hitsPerBias == 0) {
		pause(beforeBias)
		f.setBias()
	}
	return read(p.bytes(f))
}

// lookUpAndFetch is a fetch that has no fast path.
func (p *Pool[K]) lookUpAndFetch(ctx context.Context, r *request[K]) (Page[K], error) {
	if !p.enter(r.op(), r.key) {
		return Page[K]{}, ErrClosed
	}
	slot, _ := p.mapper.Lookup(r.key)
	return p.fetch(ctx, r, slot)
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
	s := f.pin()
	if holds := s.has(mapped) && f.key == p.words(r.key); !holds || s.has(poolClosed|pinsHigh|dropped|draining) {
		p.unpin(f)
		switch {
		case s.has(poolClosed):
			return ErrClosed
		case !holds:
			return p.lookAgainAfter(ctx, f, state.isClaimed)
		case s.has(pinsHigh):
			return fmt.Errorf("bufpool: page %v has %d pins, which is the limit; release each Page", r.key, s.pins()-1)
		case s.has(dropped): // Rule 8: the key cannot be used again until the old I/O has ended.
			return p.lookAgainAfter(ctx, f, state.isBeingDropped)
		}
		return p.lookAgainAfter(ctx, f, state.isDraining)
	}
	p.noteUse(r, f)
	if !s.has(valid) {
		switch takeOver, err := p.awaitRead(ctx, r, f); {
		case err != nil:
			p.unpin(f)
			return err
		case takeOver:
			return p.load(ctx, r, f)
		}
	}
	if p.curve != nil {
		p.curve.slowHit(r, f)
	}
	switch {
	case r.create:
		return p.overwrite(r, f)
	case r.contents != nil:
		return p.reconcile(ctx, r, f)
	case !r.readAhead || !r.firstUse:
		p.countHit(f)
	}
	return nil
}

// noteUse tells the policy of a slow hit on f, which is pinned.
func (p *Pool[K]) noteUse(r *request[K], f *frame) {
	if p.prefetcher.use(f) {
		r.firstUse = true
		p.policy.Admit(f.slot, policy.Hash(f.key), r.origin())
	} else if r.ring == nil {
		policy.Touch(&p.usage, f.slot)
	}
}

func (p *Pool[K]) countHit(f *frame) {
	if f.countHit().has(hitsHigh) {
		p.counts.hits.Add(f.takeHits())
	}
}

func (p *Pool[K]) lookAgainAfter(ctx context.Context, f *frame, condition func(state) bool) error {
	if err := p.waitWhile(ctx, f, condition); err != nil {
		return err
	}
	return errLookAgain
}
