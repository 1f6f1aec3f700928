package bufpool

import (
	"context"
	"slices"
	"time"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A search is for a frame to give a page.
type search[K comparable] struct {
	pool   *Pool[K]
	key    K
	ring   *Ring[K]
	origin policy.Origin
	// bank has the frames of which one must be evicted to make room for the key in
	// the mapper. It is nil if any frame will do.
	bank     []mapping.Slot
	hasTurn  bool // in the pool's line
	failures []failure[K]
	retry    <-chan time.Time // when to forget them
	// interruption is the error of a write that the caller's context ended.
	interruption error
}

const (
	// maxNominees is how many of the policy's choices may slip away before any
	// frame will do.
	maxNominees = 32
	// maxFailedWrites lets a fetch get past bad pages, and keeps it from trying a
	// full disk once for each frame.
	maxFailedWrites = 4
)

// conflicts returns a search's bank. Asking before Insert refuses (rule 5) saves
// evicting a second page.
func (p *Pool[K]) conflicts(k K) []mapping.Slot {
	bank := p.mapper.AppendConflicts(nil, k)
	if len(bank) == 0 {
		return nil
	}
	slices.Sort(bank) // A mapper need not give the same order twice.
	if size := p.size.frames(); len(bank) == size && int(bank[size-1]) == size-1 {
		return nil
	}
	return bank
}

// candidates returns the number of frames that could take the page.
func (s *search[K]) candidates() int {
	if s.bank != nil {
		return len(s.bank)
	}
	return s.pool.size.frames()
}

func (s *search[K]) candidate(i int) *frame {
	if s.bank != nil {
		return s.pool.frame(s.bank[i])
	}
	return s.pool.frame(mapping.Slot(i))
}

// run returns a frame that is claimed and unmapped, or nil.
func (s *search[K]) run(ctx context.Context) *frame {
	if f := s.fromRing(ctx); f != nil {
		return f
	}
	if f := s.fromNeglected(); f != nil {
		return f
	}
	if f := s.cold(ctx); f != nil {
		return f
	}
	return s.anyIdle(ctx)
}

// limit is the hardest status that is worth a try in the policy's order. A stuck
// page is tried again in its turn, but only as a fetch's first write. A prefetch
// writes nothing.
func (s *search[K]) limit() policy.Status {
	switch {
	case s.origin == policy.Prefetched || len(s.failures) > 1:
		return policy.Clean
	case len(s.failures) == 1:
		return policy.Dirty
	}
	return policy.WriteFailed
}

// lastLimit is the same for the last resort, which has the rest of the tries.
func (s *search[K]) lastLimit() policy.Status {
	if len(s.failures) < maxFailedWrites {
		return max(s.limit(), policy.Dirty)
	}
	return policy.Clean
}

// fromRing takes the ring's oldest frame, unless somebody else has used it.
func (s *search[K]) fromRing(ctx context.Context) *frame {
	p, f := s.pool, s.ring.oldest()
	if f == nil || s.bank != nil || !p.size.includes(f) || !f.state().any(unused) && !p.policy.Cold(f.slot) {
		return nil
	}
	// The ring waits for the background writer, or it would creep over the pool.
	if p.waitWhile(ctx, f, state.onlyWriting) == nil && s.evict(ctx, f, min(s.limit(), policy.Dirty)) {
		return f
	}
	return nil
}

// cold takes a frame from the freelist, or else one that the policy nominates.
func (s *search[K]) cold(ctx context.Context) *frame {
	p := s.pool
	if s.bank == nil {
		defer p.nudgeWriter()
		for f := p.free.take(p.arena.Headers); f != nil; f = p.free.take(p.arena.Headers) {
			// Rule 6.
			if p.size.includes(f) && (!f.state().any(mapped) || p.policy.Cold(f.slot)) && s.evict(ctx, f, s.limit()) {
				return f
			}
		}
	}
	for i := 0; i < min(maxNominees, s.candidates()+1) && s.interruption == nil; i++ {
		slot := s.nominee()
		if slot == mapping.NoSlot {
			break
		}
		if f := p.frame(slot); s.evict(ctx, f, s.limit()) {
			return f
		}
	}
	return nil
}

func (s *search[K]) nominee() mapping.Slot {
	p := s.pool
	if s.bank != nil {
		return p.policy.Among(s.bank, s.limit(), s.origin)
	}
	slot, passed := p.policy.Next(policy.Need{Limit: s.limit()})
	if s.origin != policy.Prefetched {
		p.counts.swept.Add(int64(passed))
	}
	return slot
}

// anyIdle is the last resort, and takes a frame however hot. Pages that cannot be
// written tend to be neighbours, so it starts somewhere else after each failure.
func (s *search[K]) anyIdle(ctx context.Context) *frame {
	for s.interruption == nil {
		failed, limit, n := len(s.failures), s.lastLimit(), s.candidates()
		start := int(s.pool.counts.lastResorts.Add(golden) >> 32 * uint64(n) >> 32)
		for i := 0; i < n && len(s.failures) == failed && s.interruption == nil; i++ {
			if f := s.candidate((start + i) % n); s.evict(ctx, f, limit) {
				return f
			}
		}
		if len(s.failures) == failed {
			break
		}
	}
	return nil
}

// evict claims f, if its status is within the limit, and writes it first if need
// be (rule 3).
func (s *search[K]) evict(ctx context.Context, f *frame, limit policy.Status) bool {
	p := s.pool
	switch status := f.state().status(); {
	case status == policy.Clean:
		return p.claim(f)
	case status > limit || s.interruption != nil:
		return false
	}
	s.leaveLine() // or those behind would make their writes one at a time
	cold := p.policy.Cold(f.slot)
	k, wrote, err := p.tryWrite(ctx, f)
	switch {
	case wrote:
		p.counts.evictionWrites.Add(1)
		usedMeanwhile := cold && !p.policy.Cold(f.slot)
		return !usedMeanwhile && p.claim(f)
	case interrupted(ctx, err):
		s.interruption = err
	case err != nil:
		s.failures = append(s.failures, failure[K]{k, err})
	}
	return false
}

// claim claims and unmaps f, if it is idle and clean and has no viewer.
func (p *Pool[K]) claim(f *frame) bool {
	old := f.state()
	// A claim that is given up wakes the frame's watchers. Two of them would wake
	// each other for as long as the view lasts, if they did not look first.
	if old.status() != policy.Clean || old.any(watched) && p.board.viewed(f, old) || !f.swap(old, old&^(valid|mapped)|claimed) {
		return false
	}
	if p.board.viewed(f, old) { // Rule 14.
		p.settle(f, f.update(func(s state) state { return s&^claimed | old&(valid|mapped) }))
		return false
	}
	if old.any(open) {
		p.finish(f, open) // The claim is for good now.
	}
	if old.any(mapped) {
		p.mapper.Delete(key.From[K](f.key))
		p.prefetches.uncount(f)
	}
	if old.any(valid) {
		p.policy.Evict(f.slot, policy.Hash(f.key))
		p.counts.evictions.Add(1)
	} else if old.any(mapped) { // a failed read, on its way out
		p.policy.Forget(f.slot)
	}
	return true
}
