package bufpool

import (
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/internal/reflog"
	"github.com/bufmap/bufmap/mapping"
)

// Get returns the page, pinned, and reads it from the store if the pool does
// not have it. However many callers miss together, one reads and the rest wait,
// each for as long as its own ctx allows.
//
// A hit allocates nothing, takes no lock of the pool's and does not look at ctx.
// A miss may first have to write another page. If that fails it tries a few
// others, and if no frame can be had it returns the first write's error.
func (p *Pool[K]) Get(ctx context.Context, k K) (Page[K], error) {
	if p.recorder.Load() != nil {
		p.record(reflog.Get, k)
	}
	// View has these lines too. A function of them would not inline.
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
		if f.add(onePin+oneHit).plainHit() && p.layout.Same(&f.key, key.Load(k)) {
			policy.Touch(&p.marks, slot)
			return Page[K]{pool: p, frame: f, hold: pinned}, nil
		}
		// The hit may have been folded already, so it comes off the total instead.
		p.counts.hits.Add(-1)
		p.foldHits(f)
		p.unpin(f)
	}
	return p.fetch(ctx, request[K]{key: k}, slot)
}

// Create returns the page, pinned, zeroed and dirty, without reading it. Like
// [os.Create] it discards whatever the key held, in the pool or in the store.
// The zeros may be written at any time, so the log must already allow for the
// loss of the old contents; or else use [Pool.CreateLocked].
//
// If the pool has the page, Create waits for its lock as Lock does, whatever
// becomes of ctx. The caller must not hold that lock.
func (p *Pool[K]) Create(ctx context.Context, k K) (Page[K], error) {
	return p.find(ctx, request[K]{key: k, create: true})
}

// CreateLocked is Create and Lock in one step, so that neither a reader nor a
// write can see the page before its Unlock.
func (p *Pool[K]) CreateLocked(ctx context.Context, k K) (Page[K], error) {
	return p.find(ctx, request[K]{key: k, create: true, locked: true})
}

// A request is what a fetch was asked for.
type request[K comparable] struct {
	key            K
	create, locked bool
	ring           *Ring[K] // nil outside a ring
}

func (r request[K]) origin() policy.Origin {
	if r.ring != nil {
		return policy.Scanned
	}
	return policy.Demanded
}

// find is a fetch without a short cut for a hit.
func (p *Pool[K]) find(ctx context.Context, r request[K]) (Page[K], error) {
	p.record(r.op(), r.key)
	slot, _ := p.mapper.Lookup(r.key)
	return p.fetch(ctx, r, slot)
}

// fetch goes on from a lookup that gave slot. The functions that it calls
// return no frame and no error to ask for another lookup.
func (p *Pool[K]) fetch(ctx context.Context, r request[K], slot mapping.Slot) (Page[K], error) {
	held := pinned
	if r.locked {
		held = writeLocked
	}
	for {
		var f *frame
		var err error
		if slot == mapping.NoSlot {
			f, err = p.admit(ctx, r)
		} else {
			f, err = p.join(ctx, r, p.frame(slot))
		}
		if err != nil {
			return Page[K]{}, err
		}
		if f != nil {
			return Page[K]{pool: p, frame: f, hold: held}, nil
		}
		slot, _ = p.mapper.Lookup(r.key)
	}
}

// join pins f if it holds the page (rule 2).
func (p *Pool[K]) join(ctx context.Context, r request[K], f *frame) (*frame, error) {
	s := f.add(onePin)
	holds := s.holdsPage() && f.key == p.words(r.key)
	if holds && !s.any(closed|pinsHigh|dead|leaving) {
		if p.prefetches.use(f) {
			p.policy.Admit(f.slot, policy.Hash(f.key), r.origin())
		} else if r.ring == nil {
			policy.Touch(&p.marks, f.slot)
		}
		if s.any(valid) {
			return p.serve(r, f)
		}
		return p.awaitPage(ctx, r, f)
	}
	p.unpin(f)
	switch {
	case s.any(closed):
		return nil, ErrClosed
	case !holds:
		return nil, p.waitWhile(ctx, f, state.isClaimed)
	case s.any(pinsHigh):
		return nil, fmt.Errorf("bufpool: page %v has %d pins, which is the limit; release each Page", r.key, s.pins()-1)
	case s.any(dead):
		// Rule 8: the key cannot be used again until the old I/O has ended.
		return nil, p.waitWhile(ctx, f, state.dying)
	default:
		return nil, p.waitWhile(ctx, f, state.isLeaving)
	}
}

// serve does what the request asks of a page that is in the pool and pinned. It
// keeps the pin only if it returns f.
func (p *Pool[K]) serve(r request[K], f *frame) (*frame, error) {
	if !r.create {
		f.add(oneHit)
		p.foldHits(f)
		return f, nil
	}
	p.lock(f)
	if f.state().any(dead) { // Rule 8: the lock may have taken long.
		p.unlock(f)
		p.unpin(f)
		return nil, ErrDropped
	}
	p.zero(f)
	f.raise(dirty)
	if !r.locked {
		p.unlock(f)
	}
	return f, nil
}

// zero makes the change that a Create stands for, which has no LSN.
func (p *Pool[K]) zero(f *frame) {
	clear(p.bytes(f))
	p.lsns[f.slot].include(0)
}

// admit gives the page a frame.
func (p *Pool[K]) admit(ctx context.Context, r request[K]) (*frame, error) {
	f, err := p.victim(ctx, r)
	if f == nil || !p.publish(f, r, r.origin(), loading+onePin) {
		return nil, err
	}
	return p.load(ctx, r, f)
}

// publish maps the page to f, which is claimed, and ends the claim by adding to
// its state. If it cannot, it frees the frame.
func (p *Pool[K]) publish(f *frame, r request[K], origin policy.Origin, add state) bool {
	if !p.size.includes(f) { // Rule 15.
		p.abandon(f)
		return false
	}
	// Rule 4. Were the claim given up before Insert, the frame could be taken
	// for another page and then be mapped under both keys.
	f.key = p.words(r.key)
	p.lsns[f.slot].reset()
	if _, outcome := p.mapper.Insert(r.key, f.slot); outcome != mapping.Inserted {
		// Rule 5. After Full, the next victim is one of the conflicts.
		p.abandon(f)
		return false
	}
	r.ring.adopt(f)
	p.policy.Admit(f.slot, policy.Hash(f.key), origin)
	p.settle(f, f.update(func(s state) state { return (s&^(claimed|contested|joined) | mapped) + add }))
	p.line.announce(r.key)
	return true
}
