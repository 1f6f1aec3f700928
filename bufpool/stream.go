package bufpool

import (
	"context"
	"iter"
	"slices"
	"unsafe"

	"github.com/bufmap/bufmap/internal/cacheline"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// ViewEach is View for each key, in order. It stops at the first error, which is read's,
// a fetch's or ctx's, and returns it. Use it for a scan or a batch.
//
// It takes up to 64 keys before it shows their pages, so keys must not depend on what read
// finds. Hits then overlap their waits for memory, and missing neighbours are read in one
// call of Config.Runs, on the caller's goroutine. If that fails each is read alone.
//
// It holds only the page that it is showing, so read may do whatever a View's may.
func (p *Pool[K]) ViewEach(ctx context.Context, keys iter.Seq[K], read func(key K, page []byte) error) error {
	return p.viewEach(ctx, nil, keys, read)
}

// A stream is a ViewEach under way. It goes a window of keys at a time.
type stream[K comparable] struct {
	pool *Pool[K]
	add  func(K) bool // its method of that name, bound once
	streamCall[K]

	window [maxRunPages]K
	slots  [maxRunPages]mapping.Slot // as the window began
}

// A streamCall is what a stream keeps of the call that it serves.
type streamCall[K comparable] struct {
	ctx  context.Context
	ring *Ring[K]
	read func(K, []byte) error
	err  error

	keys      []K             // in the window, whose length is their capacity
	runs      [][]K           // of the missing keys, yet to be read
	readAhead []keyedFrame[K] // the pages of the others
}

func (p *Pool[K]) viewEach(ctx context.Context, ring *Ring[K], keys iter.Seq[K], read func(K, []byte) error) error {
	s, _ := p.streams.Get().(*stream[K])
	if s == nil {
		s = &stream[K]{pool: p}
		s.add = s.addKey
	}
	// A window's runs must all fit in the frames that read-ahead may have.
	window := p.size.frames() / framesPerPrefetched
	if ring != nil {
		window = ring.size
	}
	s.ctx, s.ring, s.read, s.keys = ctx, ring, read, s.window[:0:min(max(window, 1), maxRunPages)]
	defer func() {
		s.giveUpReadAhead()
		s.streamCall = streamCall[K]{}
		p.streams.Put(s)
	}()
	keys(s.add)
	if s.err == nil {
		s.err = s.viewWindow()
	}
	return s.err
}

func (s *stream[K]) addKey(k K) bool {
	if s.err == nil {
		if s.keys = append(s.keys, k); len(s.keys) == cap(s.keys) {
			s.err = s.viewWindow()
		}
	}
	return s.err == nil
}

func (s *stream[K]) viewWindow() (err error) {
	s.lookAhead()
	canEnd := s.ctx.Done() != nil
	for i, k := range s.keys {
		if i%lineBatch == 0 {
			s.prefetchLines(i + lineBatch)
		}
		if canEnd && s.ctx.Err() != nil {
			return s.ctx.Err()
		}
		served := false
		if s.slots[i] != mapping.NoSlot {
			served, err = s.viewHit(k, s.slots[i])
		}
		if !served {
			err = s.viewOther(k, s.slots[i] == mapping.NoSlot)
		}
		if err != nil {
			return err
		}
	}
	s.keys, s.readAhead = s.keys[:0], s.readAhead[:0]
	return nil
}

// viewHit is the fast path of View, without its lookup.
func (s *stream[K]) viewHit(k K, slot mapping.Slot) (served bool, err error) {
	p := s.pool
	f, h := p.frame(slot), p.hazards.entry(slot)
	if p.slowPath.Load() != 0 || !h.set(slot) {
		return false, nil
	}
	if !f.fastView() || !p.layout.Same(&f.key, key.Load(k)) { // Rule 11.
		if !p.keepHazard(h, f, k, s.ring, true) {
			return false, nil
		}
	}
	defer func() {
		if !h.clear(f, oneView) {
			p.afterClear(h, f)
		}
	}()
	if s.ring == nil {
		policy.Touch(&p.usage, slot)
	}
	return true, s.read(k, p.arena.Page(slot))
}

// viewOther shows any page. missed says that the pool lacked it as the window began.
func (s *stream[K]) viewOther(k K, missed bool) error {
	p, show := s.pool, func(page []byte) error { return s.read(k, page) }
	if !missed {
		return p.view(s.ctx, s.ring, k, show)
	}
	r := request[K]{key: k, ring: s.ring, readAhead: true}
	if !p.enter(r.op(), k) {
		return ErrClosed
	}
	s.readRunOf(k)
	slot, _ := p.mapper.Lookup(k)
	return p.viewPinned(s.ctx, &r, slot, show)
}

// lineBatch is how many hits' cache lines are asked for at a time, one batch ahead of their
// use. Pages start alike in their low bits, so more would push each other out of the cache.
const lineBatch = 4

// prefetchLines asks the processor for what the hits from the given key on will touch.
func (s *stream[K]) prefetchLines(from int) {
	p := s.pool
	lines := make([]uintptr, 0, 3*lineBatch)
	for _, slot := range s.slots[min(from, len(s.keys)):min(from+lineBatch, len(s.keys))] {
		if slot != mapping.NoSlot {
			lines = append(lines, uintptr(unsafe.Pointer(p.frame(slot))), p.usage.Address(slot), p.firstPage+uintptr(slot)*uintptr(p.pageSize))
		}
	}
	cacheline.Prefetch(lines)
}

// lookAhead looks the window's keys up, and sorts those that are missing into runs.
func (s *stream[K]) lookAhead() {
	p := s.pool
	mapping.LookupBatch(p.mapper, s.keys, s.slots[:])
	s.prefetchLines(0)
	var missing []K
	for i, slot := range s.slots[:len(s.keys)] {
		if slot == mapping.NoSlot && p.runs != nil {
			missing = append(slices.Grow(missing, len(s.keys)-i), s.keys[i])
		}
	}
	itself := func(k K) K { return k }
	if s.runs = runsOf(p, missing, itself); len(s.runs) > 1 { // A scan's keys need no sorting.
		slices.SortFunc(missing, p.order.Compare)
		s.runs = runsOf(p, slices.Compact(missing), itself)
	}
	s.runs = slices.DeleteFunc(s.runs, func(run []K) bool { return len(run) == 1 })
}

// readRunOf reads the run that k is in, if there is one and this is its first key to come.
// The pages are prefetched ones until they are shown, so they need no pins.
func (s *stream[K]) readRunOf(k K) {
	p := s.pool
	i := slices.IndexFunc(s.runs, func(run []K) bool { return slices.Contains(run, k) })
	if i < 0 {
		return
	}
	run, from := s.runs[i], len(s.readAhead)
	s.runs = slices.Delete(s.runs, i, i+1)
	_ = p.untilClose(s.ctx, func(ctx context.Context) error { // What fails here, the page's own fetch will report.
		defer func() {
			frames := make([]*frame, 0, len(run))
			for _, page := range s.readAhead[from:] {
				if page.frame.beginRead(queued) {
					frames = append(frames, page.frame)
				}
			}
			p.counts.mine().misses.Add(int64(p.readRuns(ctx, frames)))
		}()
		s.readAhead = slices.Grow(s.readAhead, len(run))
		p.queueReads(ctx, s.ring, run, &s.readAhead)
		return nil
	})
}

// giveUpReadAhead follows a stream that ends in mid-window. The pages that it did not show
// are the first to go, and a ring may reuse their frames at once.
func (s *stream[K]) giveUpReadAhead() {
	p := s.pool
	for _, page := range s.readAhead {
		f := page.frame
		if _, ok := p.inspect(f); ok {
			if f.key == p.words(page.key) && p.prefetcher.forget(f) {
				p.policy.Admit(f.slot, policy.Hash(f.key), policy.Scanned)
			}
			p.cleanUp(f, f.endClaim())
		}
	}
}
