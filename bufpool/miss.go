package bufpool

import (
	"context"
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// This file brings pages in, for fetches and for reading ahead alike:
//
//	startRead    finds a victim (victim.go), and maps the page to its frame
//	finishRead   fills the frame, and wakes those who have come for the page meanwhile

// A request says for whom a page is wanted.
type request[K comparable] struct {
	key      K
	kind     kind
	ring     *Ring[K] // nil outside a ring
	contents []byte   // of a Put
	// counted is set if ViewEach may have counted a miss of the page already.
	counted bool
	// firstUse is a result: the page was read for this fetch, or ahead of it.
	firstUse bool
}

// A kind is the call that a request comes from.
type kind uint8

const (
	// These are fetches. They pin the page, and may write or wait to get a frame.
	forGet kind = iota
	forTryView
	forPut
	forCreate
	forCreateLocked

	forPrefetch
	forViewEach
	forPrewarm
	forWaiters // a read repeated for its waiters after its caller gave up: see handOn
)

var holdAfter = [...]hold{forGet: pinned, forPut: pinned, forCreate: pinned | created, forCreateLocked: writeLocked | created}

func (k kind) isFetch() bool { return k <= forCreateLocked }
func (k kind) creates() bool { return k == forCreate || k == forCreateLocked }

func (r *request[K]) origin() policy.Origin {
	switch ahead := r.kind == forPrefetch || r.kind == forViewEach; {
	case ahead && r.ring != nil:
		return policy.ScannedAhead
	case ahead:
		return policy.Prefetched
	case r.ring != nil:
		return policy.Scanned
	}
	return policy.Demanded
}

// No caller sees these.
var (
	errLookAgain = errors.New("bufpool: the page has come or gone since the lookup")
	errNoFrame   = errors.New("bufpool: no frame can be had without a write or a wait")
)

// lookUpAndFetch is a fetch that has no fast path.
func (p *Pool[K]) lookUpAndFetch(ctx context.Context, r *request[K]) (Page[K], error) {
	if !p.enter(r.op(), r.key) {
		return Page[K]{}, ErrClosed
	}
	slot, _ := p.mapper.Lookup(r.key)
	return p.fetch(ctx, r, slot)
}

// fetch is the slow path of every fetch; slot is the lookup's result.
func (p *Pool[K]) fetch(ctx context.Context, r *request[K], slot mapping.Slot) (Page[K], error) {
	for ; ; slot, _ = p.mapper.Lookup(r.key) {
		var f *frame
		var err error
		if slot != mapping.NoSlot {
			f = p.table.At(slot)
			err = p.slowHit(ctx, r, f)
		} else if f, err = p.startRead(ctx, r); err == nil {
			err = p.finishRead(ctx, r, pageRef[K]{key: r.key, frame: f})
		}
		if err == nil {
			return Page[K]{pool: p, frame: f, hold: holdAfter[r.kind]}, nil
		} else if err != errLookAgain { //nolint:errorlint // It is never wrapped.
			return Page[K]{}, err
		}
	}
}

// startRead gives the page a frame. A fetch gets it pinned and Reading. A read ahead gets it
// Queued, so that a fetch which comes before the read has begun can do the read itself.
func (p *Pool[K]) startRead(ctx context.Context, r *request[K]) (*frame, error) {
	var s search[K] // The compiler would build a struct literal elsewhere, and copy it.
	s.pool, s.key, s.kind, s.ring = p, r.key, r.kind, r.ring
	f, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	oldHash := policy.Hash(f.Key)
	if !p.insert(f, r.key) {
		return nil, errLookAgain
	}
	if s.batch != nil { // The policy hears of the old page and the new in one call.
		s.batch.Replace(f.Slot, oldHash, policy.Hash(f.Key))
	} else {
		p.policy.Admit(f.Slot, policy.Hash(f.Key), r.origin())
	}
	phase := frames.ReadingPinned
	if r.kind == forPrewarm {
		phase = frames.Queued
	} else if !r.kind.isFetch() {
		phase = frames.Queued | frames.Prefetched
		f.Generation.Add(1)
	}
	if r.ring != nil {
		r.ring.add(refTo(r.key, f), r.kind.isFetch())
	}
	p.table.Publish(f, phase)
	p.frameQueue.pageArrived(r.key)
	return f, nil
}

// insert maps the page to f, which stays claimed (rule 4). If it cannot, it frees f.
func (p *Pool[K]) insert(f *frame, k K) bool {
	if p.table.Includes(f) { // Rule 15.
		f.Key = p.words(k)
		if _, outcome := p.mapper.Insert(k, f.Slot); outcome == mapping.Inserted {
			return true
		}
	}
	p.table.Discard(f) // Rule 5. After Full, the next victim is one of the conflicts.
	return false
}

// finishRead fills a run of frames that are reading, and ends their reads. A run that fails
// brings in none of its pages. A fetch has a run of one, and keeps its pin only on nil.
func (p *Pool[K]) finishRead(ctx context.Context, r *request[K], run ...pageRef[K]) (err error) {
	var outcome state
	defer func() { // Deferred, so that a store that panics strands no waiter.
		for i := range run {
			f := run[i].frame
			if p.curve != nil {
				p.curve.read(r, f, outcome != 0)
			}
			handedOn := err != nil && r.kind.isFetch() && interrupted(ctx, err) && p.handOn(ctx, run[i])
			if !handedOn && p.table.EndRead(f, outcome) || !r.kind.isFetch() {
				continue
			}
			if outcome != 0 { // The frame was filled, but its page was dropped meanwhile (rule 8).
				if err = ErrDropped; r.kind == forCreateLocked {
					f.Lock.Unlock()
				}
			}
			p.table.Unpin(f)
		}
	}()
	r.firstUse = true
	switch f := run[0].frame; {
	case f.State().Has(frames.Closed):
		return ErrClosed
	case r.kind.creates():
		p.zero(r, f)
		outcome = frames.Dirty | frames.Created
	case r.kind == forPut && !p.writtenKeys.MayHave(policy.Hash(f.Key)):
		copy(p.bytes(f), r.contents)
	default:
		if err := p.readStore(ctx, r.kind, run); err != nil {
			return err
		}
	}
	outcome |= frames.Valid
	return nil
}

// readStore reads a run in one call, and counts it.
func (p *Pool[K]) readStore(ctx context.Context, why kind, run []pageRef[K]) (err error) {
	first := &run[0]
	if why == forGet || why == forWaiters {
		p.counts.mine().misses.Add(1)
	}
	if len(run) == 1 {
		err = p.config.Store.ReadPage(ctx, first.key, p.bytes(first.frame))
	} else {
		pages := make([][]byte, len(run))
		for i, page := range run {
			pages[i] = p.bytes(page.frame)
		}
		err = p.config.Runs.ReadPages(ctx, first.key, pages)
	}
	switch {
	case err != nil:
		if err = fmt.Errorf("bufpool: reading page %v: %w", first.key, err); len(run) == 1 && !interrupted(ctx, err) {
			p.sharedReads.fail(first.frame, err)
		}
	case why == forPrefetch:
		p.counts.prefetched.Add(int64(len(run)))
	case why == forViewEach || why == forPrewarm:
		p.counts.mine().misses.Add(int64(len(run)))
	}
	return err
}
