package bufpool

import (
	"context"
	"errors"
	"slices"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// This file is a miss, in the order in which it runs:
//
//	fetch                  looks again until the page is pinned
//	  miss
//	    fastVictim         claims a frame, and unmaps its page
//	    insert, publish    map the new page, and let other fetches wait for it
//	    load               reads it
//
// The second half is searchForVictim, which takes the place of fastVictim when there is
// more to weigh. Its findVictim asks ring.go, prefetch.go, the freelist and the policy in
// turn, and if none has a frame it waits in framequeue.go.

// A request is what a fetch was asked for.
type request[K comparable] struct {
	key  K
	ring *Ring[K] // nil outside a ring
	// create asks for no read: the page is to have zeros and be dirty.
	create, locked bool
	// contents is set for Put.
	contents []byte
	// readAhead is set if ViewEach has counted a miss of the page already.
	readAhead bool
	// try is set for TryView, which must not wait.
	try bool
	// firstUse is a result: the page was read for this fetch, or prefetched.
	firstUse bool
}

func (r *request[K]) origin() policy.Origin {
	if r.ring != nil {
		return policy.Scanned
	}
	return policy.Demanded
}

// errLookAgain tells fetch that its lookup is out of date. No caller sees it.
var errLookAgain = errors.New("bufpool: the page has come or gone since the lookup")

// fetch is the slow path of every fetch; slot is the lookup's result.
func (p *Pool[K]) fetch(ctx context.Context, r *request[K], slot mapping.Slot) (Page[K], error) {
	for ; ; slot, _ = p.mapper.Lookup(r.key) {
		var f *frame
		var err error
		if slot == mapping.NoSlot {
			f, err = p.miss(ctx, r)
		} else {
			f = p.frame(slot)
			err = p.slowHit(ctx, r, f)
		}
		switch {
		case err == nil && r.locked:
			return Page[K]{pool: p, frame: f, hold: writeLocked}, nil
		case err == nil && r.create:
			return Page[K]{pool: p, frame: f, hold: pinned | created}, nil
		case err == nil:
			return Page[K]{pool: p, frame: f, hold: pinned}, nil
		case err != errLookAgain: //nolint:errorlint // It is never wrapped.
			return Page[K]{}, err
		}
	}
}

// miss gives the page a frame, and returns that filled and pinned.
func (p *Pool[K]) miss(ctx context.Context, r *request[K]) (_ *frame, err error) {
	batch := p.batches[myStripe(len(p.batches))]
	f := p.fastVictim(ctx, r, batch)
	fast := f != nil
	if !fast {
		if f, err = p.searchForVictim(ctx, r); err != nil {
			return nil, err
		}
	}
	oldHash := policy.Hash(f.key)
	if !p.insert(f, r.key) {
		return nil, errLookAgain
	}
	if fast { // The policy hears of the old page and the new in one call.
		batch.Replace(f.slot, oldHash, policy.Hash(f.key))
	} else { // The search has told it of the old.
		p.policy.Admit(f.slot, policy.Hash(f.key), r.origin())
	}
	if r.ring != nil {
		r.ring.addMissed(f)
	}
	p.publish(f, r.key, toRead)
	return f, p.load(ctx, r, f)
}

// fastVictim evicts the policy's nominee, if nothing else has a say in the choice. It
// returns the frame claimed and unmapped, or nil. This is what searchForVictim would come
// to, with fewer calls.
func (p *Pool[K]) fastVictim(ctx context.Context, r *request[K], batch policy.Batch) *frame {
	otherFrames := r.ring != nil || p.freelist.len() > 0 || p.prefetcher.unused.Load() > 0
	mayWait := p.dirtyList.len() > 0 || p.frameQueue.starved.Load() > 0
	if otherFrames || mayWait || p.stopped(ctx) != nil || p.direct == nil && p.conflicts(r.key) != nil {
		return nil
	}
	counts := p.counts.mine()
	slot, passed := batch.Next()
	if passed > 0 {
		counts.swept.Add(int64(passed))
	}
	if slot == mapping.NoSlot {
		return nil
	}
	f := p.frame(slot)
	if s, ok := p.claim(f, valid); !ok {
		if s.isEmpty() { // It was in use when the freelist gave it out (rule 6).
			p.addToFreelist(&p.freelist.empty, f)
		}
		return nil
	}
	p.mapper.Delete(key.From[K](f.key))
	counts.evictions.Add(1)
	return f
}

// claim takes f for reuse, if it has the flags that are needed, is idle and clean, and
// no View has it. It returns the state that f had.
func (p *Pool[K]) claim(f *frame, needs state) (old state, ok bool) {
	// A claim that is cancelled wakes the frame's waiters. Two of them would wake
	// each other for as long as the View lasts, if they did not look first.
	if s := f.state(); s.has(hasWaiters) && p.hazards.protects(f, s) {
		return s, false
	}
	pause(beforeClaim)
	if old, ok = f.claimForReuse(needs); !ok {
		return old, false
	}
	pause(afterClaim)
	if p.hazards.protects(f, old) { // Rule 14.
		p.cleanUp(f, f.cancelClaim(old))
		return old, false
	}
	p.prefetcher.forget(f)
	if old.has(onDirtyList) {
		p.removeFromDirtyList(f)
	}
	return old, true
}

// insert maps the page to f, which stays claimed (rule 4). If it cannot, it frees f.
func (p *Pool[K]) insert(f *frame, k K) bool {
	if p.size.includes(f) { // Rule 15.
		f.key = p.words(k)
		if _, outcome := p.mapper.Insert(k, f.slot); outcome == mapping.Inserted {
			return true
		}
	}
	p.cleanUp(f, f.discard()) // Rule 5. After Full, the next victim is one of the conflicts.
	return false
}

// publish ends the claim on f, which insert has mapped, so that other fetches may pin it.
func (p *Pool[K]) publish(f *frame, k K, phase state) {
	if f.publish(phase).has(hasWaiters) {
		p.wake(f)
	}
	if p.frameQueue.length.Load() > 0 {
		p.frameQueue.pageArrived(k)
	}
}

// load fills f, which is pinned and reading, on the caller's goroutine. It keeps the
// pin only if it returns nil.
func (p *Pool[K]) load(ctx context.Context, r *request[K], f *frame) (err error) {
	r.firstUse = true
	var outcome state
	handedOn := false
	// Deferred, so that a store that panics strands no waiter.
	defer func() {
		if p.curve != nil {
			p.curve.miss(r, f, outcome)
		}
		if !handedOn {
			s := f.endRead(outcome)
			if s&(valid|hasWaiters) != valid {
				p.cleanUp(f, s)
			}
			if s.has(valid) {
				return
			}
		}
		if outcome.has(valid) { // The frame was filled, but its page was dropped meanwhile (rule 8).
			err = ErrDropped
			if r.locked {
				f.lock.Unlock()
			}
		}
		p.unpin(f)
	}()
	switch {
	case f.state().has(poolClosed):
		return ErrClosed
	case r.contents != nil && !p.writtenKeys.mayHave(f.key):
		copy(p.bytes(f), r.contents)
		outcome = valid
	case r.create:
		if r.locked {
			p.lock(f)
		}
		clear(p.bytes(f))
		p.noteChange(f, 0)
		outcome = valid | dirty
	default:
		if r.contents == nil {
			p.counts.mine().misses.Add(1)
		}
		if err := p.store.ReadPage(ctx, r.key, p.bytes(f)); err != nil {
			handedOn = interrupted(ctx, err) && p.handOn(ctx, f, r.key)
			return p.readFailed(ctx, f, r.key, err)
		}
		outcome = valid
	}
	return nil
}

// A search is for a frame to give a page.
type search[K comparable] struct {
	pool   *Pool[K]
	key    K
	ring   *Ring[K]
	origin policy.Origin
	// bank has the frames of which one must be evicted to make room for the key in
	// the mapper. It is nil if any frame will do.
	bank []mapping.Slot

	// What has come of its writes.
	failures     []failure[K]
	wastedWrites int   // the page was used again before it could be evicted
	interruption error // the caller's context ended one

	queuePlace
}

const (
	// maxNominees is how many of the policy's choices may slip away before any
	// frame will do.
	maxNominees = 32
	// maxFailedWrites lets a fetch get past bad pages, and keeps it from trying a
	// full disk once for each frame.
	maxFailedWrites = 4
	// After maxWastedWrites a fetch drains its victim. Where every page is in constant
	// use, it would otherwise write for ever.
	maxWastedWrites = 2
)

// searchForVictim returns a frame that is claimed and unmapped, and whose eviction has
// left the mapper room for the key.
func (p *Pool[K]) searchForVictim(ctx context.Context, r *request[K]) (*frame, error) {
	s := search[K]{pool: p, key: r.key, ring: r.ring, origin: r.origin()}
	f, err := s.findOrWait(ctx)
	if len(s.failures) > 0 && p.onWriteError != nil {
		if err == nil { // No claim may span OnWriteError, so this frees the frame, and starts again.
			p.cleanUp(f, f.discard())
			err = errLookAgain
		}
		s.reportFailures(err)
	}
	return f, err
}

// findOrWait searches, and waits, until it has a frame or a reason to stop.
func (s *search[K]) findOrWait(ctx context.Context) (*frame, error) {
	defer s.stopWaiting()
	for {
		if err := s.pool.stopped(ctx); err != nil {
			return nil, err
		}
		s.bank = s.pool.conflicts(s.key)
		if s.isNextInQueue() {
			if f := s.findVictim(ctx); f != nil {
				return f, nil
			}
			if s.interruption != nil {
				return nil, s.interruption
			}
		}
		if err := s.waitForFrame(ctx); err != nil {
			return nil, err
		}
	}
}

// conflicts returns the frames of the key's bank, if that is full. Asking before Insert refuses (rule 5) saves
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

// findVictim evicts the page that is least wanted, or returns nil if it can evict none.
func (s *search[K]) findVictim(ctx context.Context) (f *frame) {
	if s.bank == nil && s.ring != nil {
		f = s.fromRing(ctx)
	}
	if f == nil && s.bank == nil && s.pool.prefetcher.unused.Load() > 0 {
		f = s.pool.fromNeglectedPrefetches()
	}
	if f == nil {
		f = s.fromColdFrames(ctx)
	}
	if f == nil {
		f = s.fromAnyFrame(ctx)
	}
	return f
}

// fromColdFrames takes a frame from the freelist, or else one that the policy nominates.
func (s *search[K]) fromColdFrames(ctx context.Context) (f *frame) {
	p := s.pool
	if s.bank == nil && p.freelist.len() > 0 {
		f = s.fromFreelist(ctx)
	}
	for tries := min(maxNominees, s.candidates()+1); f == nil && tries > 0 && s.interruption == nil; tries-- {
		slot := s.nominee()
		if slot == mapping.NoSlot {
			break
		}
		if s.evict(ctx, p.frame(slot), s.maxStatus()) {
			f = p.frame(slot)
		}
	}
	if s.bank == nil && p.dirtyList.len() > 0 {
		p.wakeWriter()
	}
	return f
}

func (s *search[K]) fromFreelist(ctx context.Context) *frame {
	p := s.pool
	for _, list := range [...]*frameList{&p.freelist.empty, &p.freelist.cold} {
		for f := p.takeFromFreelist(list); f != nil; f = p.takeFromFreelist(list) {
			if (!f.state().has(mapped) || p.policy.Cold(f.slot)) && s.evict(ctx, f, s.maxStatus()) { // Rule 6.
				return f
			}
		}
	}
	return nil
}

func (s *search[K]) nominee() mapping.Slot {
	if s.bank != nil {
		return s.pool.policy.Among(s.bank, s.maxStatus(), s.origin)
	}
	slot, passed := s.pool.policy.Next(policy.Need{Limit: s.maxStatus()})
	if passed > 0 && s.origin != policy.Prefetched {
		s.pool.counts.mine().swept.Add(int64(passed))
	}
	return slot
}

// fromAnyFrame is the last resort, and takes a frame however hot. Pages that cannot be
// written tend to be neighbours, so it starts somewhere else after each failure.
func (s *search[K]) fromAnyFrame(ctx context.Context) *frame {
	for failed := -1; failed < len(s.failures); {
		failed = len(s.failures)
		n := s.candidates()
		start := int(s.pool.lastResort.Add(golden) >> 32 * uint64(n) >> 32)
		for i := 0; i < n && len(s.failures) == failed && s.interruption == nil; i++ {
			if f := s.candidate((start + i) % n); s.evict(ctx, f, s.lastMaxStatus()) {
				return f
			}
		}
	}
	return nil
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

// maxStatus is the last of Clean, Dirty and WriteFailed that is worth a try in the policy's
// order. A page whose write has failed is tried again in its turn, but only as a fetch's
// first write. A prefetch writes nothing.
func (s *search[K]) maxStatus() policy.Status {
	switch {
	case s.origin == policy.Prefetched || len(s.failures) > 1:
		return policy.Clean
	case len(s.failures) == 1:
		return policy.Dirty
	}
	return policy.WriteFailed
}

// lastMaxStatus is the same for the last resort, which has the rest of the tries.
func (s *search[K]) lastMaxStatus() policy.Status {
	if len(s.failures) < maxFailedWrites {
		return max(s.maxStatus(), policy.Dirty)
	}
	return policy.Clean
}

// evict leaves f claimed and unmapped, if its status is within the limit, and writes
// its page first if need be (rule 3).
func (s *search[K]) evict(ctx context.Context, f *frame, limit policy.Status) bool {
	switch status := f.state().status(); {
	case status == policy.Clean:
		return s.pool.evictClean(f)
	case status <= limit && s.interruption == nil:
		return s.evictDirty(ctx, f)
	}
	return false
}

func (s *search[K]) evictDirty(ctx context.Context, f *frame) bool {
	p := s.pool
	s.leaveQueue() // or those behind would make their writes one at a time
	drain := s.wastedWrites >= maxWastedWrites
	if drain {
		if !f.beginDrain() {
			return false
		}
		defer func() { p.cleanUp(f, f.endDrain()) }()
		if p.inUse(f, f.state()) {
			return false
		}
	}
	wasCold := p.policy.Cold(f.slot)
	k, wrote, err := p.tryWrite(ctx, f)
	switch {
	case wrote:
		p.counts.evictionWrites.Add(1)
		becameHot := !drain && wasCold && !p.policy.Cold(f.slot)
		if !becameHot && p.evictClean(f) {
			return true
		}
		s.wastedWrites++
	case interrupted(ctx, err):
		s.interruption = err
	case err != nil:
		s.failures = append(s.failures, failure[K]{k, err})
	}
	return false
}

// reportFailures tells OnWriteError of the failed writes, but for one that the caller is to get.
func (s *search[K]) reportFailures(returned error) {
	for _, failure := range s.failures {
		if failure.err != returned { //nolint:errorlint // It is this very error or not.
			s.pool.onWriteError(failure.key, failure.err)
		}
	}
}

// evictClean leaves f claimed and unmapped, if it can be claimed.
func (p *Pool[K]) evictClean(f *frame) bool {
	old, ok := p.claim(f, 0)
	if ok {
		p.unmap(f, old)
	}
	return ok
}

// unmap removes the page, if any, that f had when it was claimed in the old state.
func (p *Pool[K]) unmap(f *frame, old state) {
	if !old.has(mapped) {
		return
	}
	p.mapper.Delete(key.From[K](f.key))
	if old.has(valid) {
		p.policy.Evict(f.slot, policy.Hash(f.key))
		p.counts.mine().evictions.Add(1)
	} else { // a failed read, on its way out
		p.policy.Forget(f.slot)
	}
}
