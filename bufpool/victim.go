package bufpool

import (
	"context"
	"slices"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// This file finds a frame for a page. Each round of a search tries candidates until one is evicted:
// a clean one at once, and a dirty one after a write, unless the background writer takes that.
// If a round finds none, framequeue.go waits or says why not.

// A search finds the frame for a miss: run repeats findVictim, which tries each candidate.
type search[K comparable] struct {
	pool *Pool[K]
	request[K]
	// bank has the frames of which one must be evicted to make room for the key in
	// the mapper. It is nil if any frame will do.
	bank []mapping.Slot
	// batch is the policy's batch that gave the last candidate, or nil. startRead tells it of the eviction.
	batch policy.Batch
	// How far the present round has come: the candidates that were in use or could not be
	// written, those that were left to the background writer, and where the last resort began.
	refused, passed, start int
	// feeding makes the search queue victims for the background writer before it takes an empty frame.
	feeding bool

	// The results of the writes that the search made itself.
	failures     []failure[K]
	failedWrites int
	wastedWrites int // the page was used again before it could be evicted

	queuePlace
}

const (
	// After maxRefused candidates that it could not evict, a search tries every frame in turn.
	maxRefused = 32
	// maxFailedWrites lets a fetch get past bad pages, and keeps it from trying a
	// full disk once for each frame.
	maxFailedWrites = 4
	// After maxWastedWrites a fetch drains its victim: it holds back that page's fetches.
	// Where every page is in constant use, it would otherwise write for ever.
	maxWastedWrites = 2
	// Each kind of page that is kept for later may have one frame in framesPerKept: those that
	// were prefetched, those whose write has failed, and those that wait for the log.
	framesPerKept = 4
)

// run returns a frame that is claimed and unmapped, and whose eviction has left the mapper
// room for the key.
func (s *search[K]) run(ctx context.Context) (f *frame, err error) {
	defer s.leaveQueue()
	for f == nil && err == nil {
		if err = s.pool.stopped(ctx); err != nil {
			break
		}
		if s.pool.direct == nil {
			s.bank = s.pool.conflicts(s.key)
		}
		if s.isNextInQueue() {
			f, err = s.findVictim(ctx)
		}
		if f == nil && err == nil {
			err = s.waitForFrame(ctx)
		}
	}
	if len(s.failures) > 0 && s.pool.config.OnWriteError != nil {
		if err == nil { // No claim may span OnWriteError, so this frees the frame, and starts again.
			s.pool.table.Discard(f)
			err = errLookAgain
		}
		s.leaveQueue()
		s.pool.report(s.failures, err)
	}
	return f, err
}

// conflicts returns the frames of the key's bank, if that is full. To ask before Insert
// refuses (rule 5) saves evicting a second page.
func (p *Pool[K]) conflicts(k K) []mapping.Slot {
	bank := p.mapper.AppendConflicts(nil, k)
	slices.Sort(bank) // A mapper need not give the same order twice.
	if n := len(bank); n == 0 || n == p.table.Size() && int(bank[n-1]) == n-1 {
		return nil
	}
	return bank
}

// findVictim is one round of the search. It returns nil if it can evict no page.
func (s *search[K]) findVictim(ctx context.Context) (*frame, error) {
	p := s.pool
	s.refused, s.passed = 0, 0
	s.feeding = s.mayPassOver() && s.kind.isFetch() && p.writerWantsVictims()
	for {
		f := s.candidate(ctx)
		if f == nil {
			return nil, nil
		}
		switch status := f.State().Status(); {
		case status == policy.InUse:
		case status == policy.Clean:
			if s.evict(f) {
				return f, nil
			}
		case s.mayPassOver() && p.queueWrite(f, !s.kind.isFetch() || p.isLogged(f)):
			s.passed++
			continue
		case status <= s.hardestVictim():
			if evicted, err := s.writeAndEvict(ctx, f); evicted || err != nil {
				return f, err
			}
		}
		s.refused++
	}
}

// candidate returns the next frame to try: the ring's, an empty one, the policy's, then any; or nil.
func (s *search[K]) candidate(ctx context.Context) *frame {
	p := s.pool
	s.batch = nil
	if s.bank == nil && s.ring != nil {
		f, ahead := s.ring.next(ctx, s.kind)
		if f != nil && s.refused == 0 {
			return f
		}
		if !s.kind.isFetch() && (f != nil || ahead) {
			return nil // Reading ahead into other frames would spread the scan over the pool.
		}
	}
	if s.refused < maxRefused {
		if s.bank == nil && (!s.feeding || s.refused > 0 || s.passed >= p.writeBatchSize()) {
			if f := p.table.NextEmpty(); f != nil {
				return f
			}
		}
		if s.kind == forPrefetch && p.prefetchesHaveTheirShare(s.ring) {
			if s.bank != nil {
				return nil
			}
			return p.prefetcher.oldest()
		}
		if slot := s.nominee(); slot != mapping.NoSlot {
			return p.table.At(slot)
		}
		s.refused = maxRefused
	}
	// The last resort is any frame, however hot.
	if i := s.refused - maxRefused; s.kind.isFetch() && i < s.candidates() {
		if i == 0 {
			s.start = int(p.lastResort.Load() % uint32(s.candidates()))
		}
		return s.candidateAt((s.start + i) % s.candidates())
	}
	return nil
}

// nominee asks the policy for a victim. If the writer can take it, even one whose write failed will do.
func (s *search[K]) nominee() (slot mapping.Slot) {
	var swept int
	p, limit := s.pool, policy.WriteFailed
	if !s.mayPassOver() || p.writeQueueIsFull() {
		limit = s.hardestVictim()
	}
	switch {
	case s.kind == forPrewarm || s.passed > s.candidates():
		return mapping.NoSlot
	case s.bank != nil:
		return p.policy.Among(s.bank, limit, s.origin())
	case s.kind.isFetch() && s.ring == nil:
		s.batch = p.batches[frames.MyStripe(len(p.batches))]
		slot, swept = s.batch.Next(limit)
	default:
		slot, swept = p.policy.Next(limit)
	}
	if slot == mapping.NoSlot {
		s.batch = nil
	}
	if swept > 0 && s.kind.isFetch() {
		p.counts.mine().swept.Add(int64(swept))
	}
	return slot
}

// candidates returns the number of frames that could take the page.
func (s *search[K]) candidates() int {
	if s.bank != nil {
		return len(s.bank)
	}
	return s.pool.table.Size()
}

func (s *search[K]) candidateAt(i int) *frame {
	if s.bank != nil {
		return s.pool.table.At(s.bank[i])
	}
	return s.pool.table.At(mapping.Slot(i))
}

// mayPassOver reports whether a dirty candidate may be left to the background writer. A ring
// and a bank have too few others to go on to, and on a full disk the writer would try every page.
func (s *search[K]) mayPassOver() bool {
	return !s.pool.config.NoBackgroundWriter && s.ring == nil && s.bank == nil && s.refused < maxRefused && s.failedWrites == 0
}

// hardestVictim returns the highest status that the search may deal with itself. A page whose write
// has failed is the last choice, unless such pages are filling a pool that has no writer to try them.
func (s *search[K]) hardestVictim() policy.Status {
	switch p := s.pool; {
	case !s.kind.isFetch() || s.failedWrites >= maxFailedWrites:
		return policy.Clean
	case s.failedWrites > 0:
	case s.refused >= maxRefused,
		p.config.NoBackgroundWriter && p.table.Failed() > p.table.Size()/framesPerKept && !p.writesHang.Load():
		return policy.WriteFailed
	}
	return policy.Dirty
}

// writeAndEvict writes f's page first (rule 3). Its error is that ctx ended the write.
func (s *search[K]) writeAndEvict(ctx context.Context, f *frame) (evicted bool, _ error) {
	p := s.pool
	s.leaveQueue() // or those behind would make their writes one at a time
	drain := s.wastedWrites >= maxWastedWrites
	if drain {
		if !f.BeginDrain() {
			return false, nil
		}
		defer p.table.EndDrain(f)
		if p.table.InUse(f, f.State()) {
			return false, nil
		}
	}
	wasCold := p.policy.Cold(f.Slot)
	b := p.newWriteBatch(everyLSN)
	b.write(ctx, s.companions(f), &p.slowWrites)
	p.counts.evictionWrites.Add(int64(b.written))
	s.failures = append(s.failures, b.realFailures(ctx)...)
	switch {
	case b.isWritten(f):
		if becameHot := !drain && wasCold && !p.policy.Cold(f.Slot); !becameHot && s.evict(f) {
			return true, nil
		}
		s.wastedWrites++
	case ctx.Err() != nil:
		return false, ctx.Err()
	case len(b.failures) > 0:
		// The next last resort begins beyond this page. Bad pages tend to be neighbours, so
		// after the second the search goes on from far away.
		p.lastResort.Add(uint32(max(s.refused-maxRefused, 0) + 1))
		if s.failedWrites++; s.failedWrites > 1 {
			p.lastResort.Add(uint32(s.candidates() / 8 * 3))
			s.refused = maxRefused - 1
		}
	}
	return false, nil
}

// companions returns f's page, and others that are worth writing with it: the rest of a ring, or
// neighbours that were created as it was and so must be written once in any case.
func (s *search[K]) companions(f *frame) []pageRef[K] {
	p := s.pool
	pages := p.pagesIn(f)
	switch {
	case len(pages) == 0 || len(s.failures) > 0 || p.config.Runs == nil && p.config.FlushLog == nil:
	case s.ring != nil:
		pages = s.ring.appendDirty(pages, f)
	case f.State().Has(frames.Created):
		for _, step := range [...]uint64{1, 1<<64 - 1} {
			for k := p.order.Add(pages[0].key, step); len(pages) < p.longestRun; k = p.order.Add(k, step) {
				slot, found := p.mapper.Lookup(k)
				if !found || p.table.At(slot).State()&(frames.Created|frames.WriteFailed|frames.Pinned) != frames.Created {
					break
				}
				pages = append(pages, refTo(k, p.table.At(slot)))
			}
		}
	}
	return pages
}

// evict leaves f claimed and unmapped, if it can be claimed.
func (s *search[K]) evict(f *frame) bool {
	old, ok := s.pool.claim(f)
	if !old.Has(frames.Valid) {
		s.batch = nil
	}
	if ok {
		s.pool.unmap(f, old, s.batch == nil)
	}
	return ok
}

// claim takes f for reuse, and returns the state that it had.
func (p *Pool[K]) claim(f *frame) (old state, ok bool) {
	if old, ok = p.table.Claim(f); ok && old.Has(frames.OnDirtyList) {
		p.removeFromDirtyList(f)
	}
	return old, ok
}

// unmap removes the page, if any, that f had when it was claimed in the old state.
func (p *Pool[K]) unmap(f *frame, old state, tellPolicy bool) {
	if old.Has(frames.Valid) {
		p.mapper.Delete(p.keyOf(f))
		p.counts.mine().evictions.Add(1)
		if tellPolicy {
			p.policy.Evict(f.Slot, policy.Hash(f.Key))
		}
	} else if old.Has(frames.Mapped) {
		p.forget(f)
	}
}

// forget removes a page that was dropped or could not be read. f is claimed.
func (p *Pool[K]) forget(f *frame) {
	p.policy.Forget(f.Slot)
	p.mapper.Delete(p.keyOf(f))
}
