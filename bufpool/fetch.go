package bufpool

import (
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// Get returns the page, pinned, and reads it from the store if the pool does
// not have it. However many callers miss together, one reads and the rest wait.
//
// A hit allocates nothing, takes no lock of the pool's and does not look at ctx.
// A miss may first have to write another page; if that fails and no clean frame
// can be had, Get returns the write's error.
func (p *Pool[K]) Get(ctx context.Context, k K) (Page[K], error) {
	var slot mapping.Slot
	if p.builtin != nil {
		slot, _ = p.builtin.Lookup(k)
	} else {
		slot, _ = p.mapper.Lookup(k)
	}
	if uint(slot) < uint(len(p.frames)) {
		// This is p.words(k), which is too large to inline.
		f, words := &p.frames[slot], p.layout.Clear(key.Load(k))
		// Rule 2. The state is tested first, because of rule 1.
		if f.add(onePin+oneHit).plainHit() && f.key == words {
			policy.Touch(&p.marks, slot)
			return Page[K]{pool: p, frame: f, hold: pinned}, nil
		}
		p.retract(f)
	}
	return p.fetch(ctx, request[K]{key: k}, slot)
}

// retract takes back the pin and the hit that Get added too hopefully.
func (p *Pool[K]) retract(f *frame) {
	// The hit may have been folded already, so it comes off the total instead.
	p.counts.hits.Add(-1)
	for s := f.state(); s.any(hitsHigh); s = f.state() {
		if f.swap(s, s&^hitBits) {
			p.counts.hits.Add(s.hits())
		}
	}
	p.unpin(f)
}

// Create returns the page, pinned, zeroed and dirty, without reading it. Like
// [os.Create] it discards whatever the key held, in the pool or in the store.
// The zeros may be written at any time, so the log must already allow for the
// loss of the old contents.
//
// If the pool has the page, Create waits for its lock as Lock does, whatever
// becomes of ctx. The caller must not hold that lock.
func (p *Pool[K]) Create(ctx context.Context, k K) (Page[K], error) {
	return p.find(ctx, request[K]{key: k, create: true})
}

// A request is what a fetch was asked for.
type request[K comparable] struct {
	key    K
	create bool
	ring   *Ring[K] // nil outside a ring
}

func (r request[K]) origin() policy.Origin {
	if r.ring != nil {
		return policy.Scanned
	}
	return policy.Demanded
}

// find is a fetch without Get's short cut.
func (p *Pool[K]) find(ctx context.Context, r request[K]) (Page[K], error) {
	slot, _ := p.mapper.Lookup(r.key)
	return p.fetch(ctx, r, slot)
}

// fetch goes on from a lookup that gave slot. The functions that it calls
// return no frame and no error to ask for another lookup.
func (p *Pool[K]) fetch(ctx context.Context, r request[K], slot mapping.Slot) (Page[K], error) {
	for {
		var f *frame
		var err error
		if slot == mapping.NoSlot {
			f, err = p.admit(ctx, r)
		} else {
			f, err = p.join(ctx, r, &p.frames[slot])
		}
		if err != nil {
			return Page[K]{}, err
		}
		if f != nil {
			return Page[K]{pool: p, frame: f, hold: pinned}, nil
		}
		slot, _ = p.mapper.Lookup(r.key)
	}
}

// join pins f if it holds the page (rule 2).
func (p *Pool[K]) join(ctx context.Context, r request[K], f *frame) (*frame, error) {
	s := f.add(onePin)
	holds := s.holdsPage() && f.key == p.words(r.key)
	if holds && !s.any(closed|pinsHigh|dead) {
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
	default:
		// Rule 8: the key cannot be used again until the old I/O has ended.
		return nil, p.waitWhile(ctx, f, state.dying)
	}
}

// awaitPage waits until f, which it has pinned, is valid, and takes over a read
// that has failed (rule 7). It keeps the pin only if it returns f.
func (p *Pool[K]) awaitPage(ctx context.Context, r request[K], f *frame) (*frame, error) {
	for {
		var err error
		switch s := f.state(); {
		case s.any(valid):
			if err = p.serve(r, f); err == nil {
				return f, nil
			}
		case s.any(dead):
			err = ErrDropped
		case s.any(closed):
			err = ErrClosed
		case ctx.Err() != nil:
			err = ctx.Err()
		case s.any(loading):
			err = p.waitWhile(ctx, f, func(s state) bool { return s&(loading|dead) == loading })
		case f.swap(s, s|loading):
			return p.load(ctx, r, f)
		}
		if err != nil {
			p.unpin(f)
			return nil, err
		}
	}
}

// serve does what the request asks of a page that was in the pool.
func (p *Pool[K]) serve(r request[K], f *frame) error {
	if r.ring == nil {
		policy.Touch(&p.marks, f.slot)
	}
	if !r.create {
		p.counts.hits.Add(1)
		return nil
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.state().any(dead) { // Rule 8: the lock may have taken long.
		return ErrDropped
	}
	clear(p.bytes(f))
	f.raise(dirty)
	return nil
}

// admit gives the page a frame.
func (p *Pool[K]) admit(ctx context.Context, r request[K]) (*frame, error) {
	if p.closing.begun.Load() {
		return nil, ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := p.victim(ctx, r)
	if f == nil {
		return nil, err
	}
	// Rule 4. Were the claim given up before Insert, the frame could be taken
	// for another page and then be mapped under both keys.
	f.key = p.words(r.key)
	p.lsns[f.slot].Store(0)
	if _, outcome := p.mapper.Insert(r.key, f.slot); outcome != mapping.Inserted {
		// Rule 5. After Full, the next victim is one of the conflicts.
		p.settle(f, f.update(func(s state) state { return s&^claimed | dead }))
		return nil, nil
	}
	if r.ring != nil {
		r.ring.adopt(f)
	}
	p.policy.Admit(f.slot, policy.Hash(f.key), r.origin())
	p.settle(f, f.update(func(s state) state { return (s&^claimed | mapped | loading) + onePin }))
	return p.load(ctx, r, f)
}

// load fills f, which is pinned and loading. It keeps the pin only if it
// returns f.
func (p *Pool[K]) load(ctx context.Context, r request[K], f *frame) (loaded *frame, err error) {
	var outcome state
	// Deferred, so that a store that panics strands no waiter.
	defer func() {
		s := p.endIO(f, loading, outcome)
		if err == nil && s.any(dead) {
			loaded, err = nil, ErrDropped
		}
		if loaded == nil {
			p.unpin(f)
		}
	}()
	switch {
	case f.state().any(closed):
		return nil, ErrClosed
	case r.create:
		clear(p.bytes(f))
		outcome = valid | dirty
	default:
		p.counts.misses.Add(1)
		if err := p.store.ReadPage(ctx, r.key, p.bytes(f)); err != nil {
			return nil, fmt.Errorf("bufpool: reading page %v: %w", r.key, err)
		}
		outcome = valid
	}
	return f, nil
}
