package bufpool

import (
	"context"
	"slices"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A search is one fetch's attempt to claim a frame.
type search[K comparable] struct {
	pool *Pool[K]
	// writeErr is the first write that failed. After it only clean frames are
	// taken: a full disk should neither stop reads nor be tried once a frame.
	writeErr error
}

// victim returns a frame that is claimed and unmapped, and whose eviction has
// left the mapper room for the key. It returns nil and no error when things
// have changed and the fetch should start again.
func (p *Pool[K]) victim(ctx context.Context, r request[K]) (*frame, error) {
	s := search[K]{pool: p}
	// Asking before Insert refuses (rule 5) saves evicting a second page.
	bank := p.conflicts(r.key)
	var f *frame
	if bank != nil {
		f = s.nominated(ctx, func() mapping.Slot { return p.policy.Among(bank, s.limit(), r.origin()) })
	} else {
		f = s.anywhere(ctx, r.ring)
	}
	switch {
	case f != nil:
		return f, nil
	case s.writeErr != nil:
		return nil, s.writeErr
	}
	return nil, p.awaitFrame(ctx, r.key, bank)
}

// conflicts returns the frames of which one must be evicted to make room for k,
// or nil if any frame will do.
func (p *Pool[K]) conflicts(k K) []mapping.Slot {
	bank := p.mapper.AppendConflicts(nil, k)
	if len(bank) == 0 || len(bank) == len(p.frames) {
		return nil
	}
	slices.Sort(bank) // A mapper need not give the same order twice.
	return bank
}

// anywhere tries the ring, the freelist and the clock, in that order.
func (s *search[K]) anywhere(ctx context.Context, ring *Ring[K]) *frame {
	p := s.pool
	// The ring waits for the background writer, or it would creep over the pool.
	if f := ring.oldest(); f != nil && p.policy.Cold(f.slot) && p.waitWhile(ctx, f, state.onlyWriting) == nil && s.evict(ctx, f) {
		return f
	}
	defer p.nudgeWriter()
	for f := p.free.take(p.frames); f != nil; f = p.free.take(p.frames) {
		if (!f.state().any(mapped) || p.policy.Cold(f.slot)) && s.evict(ctx, f) { // Rule 6.
			return f
		}
	}
	return s.nominated(ctx, func() mapping.Slot {
		slot, passed := p.policy.Next(policy.Need{Limit: s.limit()})
		p.counts.swept.Add(int64(passed))
		return slot
	})
}

func (s *search[K]) limit() policy.Status {
	if s.writeErr != nil {
		return policy.Clean
	}
	return policy.Dirty
}

// nominated evicts the first that it can of the policy's nominees.
func (s *search[K]) nominated(ctx context.Context, next func() mapping.Slot) *frame {
	for range len(s.pool.frames) {
		slot := next()
		if slot == mapping.NoSlot {
			break
		}
		if f := &s.pool.frames[slot]; s.evict(ctx, f) {
			return f
		}
	}
	return nil
}

// evict claims and unmaps f if it is idle (rule 3).
func (s *search[K]) evict(ctx context.Context, f *frame) bool {
	p := s.pool
	old := f.state()
	if old.idle() && old.any(dirty) && s.writeErr == nil {
		var wrote bool
		if wrote, s.writeErr = p.tryWrite(ctx, f); wrote {
			p.counts.evictionWrites.Add(1)
		}
		old = f.state()
	}
	if !old.idle() || old.any(dirty) || !f.swap(old, old&^(valid|mapped)|claimed) {
		return false
	}
	if old.any(mapped) {
		p.mapper.Delete(key.From[K](f.key))
	}
	if old.any(valid) {
		p.policy.Evict(f.slot, policy.Hash(f.key))
		p.counts.evictions.Add(1)
	}
	return true
}

// awaitFrame follows a search that found nothing among its candidates: the bank,
// or every frame if that is nil. It returns nil when a new search is worth
// making, and waits for that if the pool's own work is in the way (rule 10).
//
// A search sees each frame at another moment, so it cannot tell that all were
// pinned at once. This can: it watches each, and the last unpin of a watched
// frame broadcasts before it returns. If nothing was broadcast by the end, every
// pin that was seen is still there.
func (p *Pool[K]) awaitFrame(ctx context.Context, k K, bank []mapping.Slot) error {
	changed := p.anyChanged.channel()
	candidates := len(p.frames)
	if bank != nil {
		candidates = len(bank)
	}
	passing := false
	for i := range candidates {
		f := &p.frames[i]
		if bank != nil {
			f = &p.frames[bank[i]]
		}
		s := f.raise(watched)
		if s.idle() {
			return nil
		}
		passing = passing || s.pins() == 0 || s.isClaimed() || bank != nil && s.dying()
	}
	// The pins may be those of others who missed the same page.
	if _, found := p.mapper.Lookup(k); found || !slices.Equal(bank, p.conflicts(k)) {
		return nil
	}
	if !passing && p.anyChanged.channel() == changed {
		return ErrAllPinned
	}
	return receive(ctx, changed)
}
