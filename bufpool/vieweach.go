package bufpool

import (
	"context"
	"iter"
	"slices"
	"time"
	"unsafe"

	"github.com/bufmap/bufmap/internal/background"
	"github.com/bufmap/bufmap/internal/cacheline"
	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// ViewEach is View for each key, in order. It stops at the first error, which is read's,
// a fetch's or ctx's, and returns it. Use it for a scan or a batch.
//
// It takes up to 64 keys before it shows their pages, so keys must not depend on what read
// finds. Hits then overlap their waits for memory, and missing neighbours are read in one
// call of Config.Runs; if that fails each is read alone. On a slow store it makes up to
// Concurrency calls at a time.
//
// It holds only the page that it is showing, so read may do whatever a View's may.
func (p *Pool[K]) ViewEach(ctx context.Context, keys iter.Seq[K], read func(key K, page []byte) error) error {
	return p.viewEach(ctx, nil, keys, read)
}

// A scan is a ViewEach under way. It goes a window of keys at a time.
type scan[K comparable] struct {
	pool *Pool[K]
	add  func(K) bool // its method addKey, bound once
	ctx  context.Context
	ring *Ring[K]
	read func(K, []byte) error
	err  error

	window    [maxRunPages]K
	slots     [maxRunPages]mapping.Slot // as the window began
	keys      []K                       // in the window, whose length is their capacity
	runs      [][]K                     // the missing keys that are yet to be read
	readAhead []pageRef[K]              // the pages that have been
}

func (p *Pool[K]) viewEach(ctx context.Context, ring *Ring[K], keys iter.Seq[K], read func(K, []byte) error) error {
	s, _ := p.scans.Get().(*scan[K])
	if s == nil {
		s = &scan[K]{pool: p}
		s.add = s.addKey
	}
	// A window's runs must all fit in the frames that read-ahead may have.
	window := p.table.Size() / framesPerKept
	if ring != nil {
		window = ring.size
	}
	s.ctx, s.ring, s.read, s.keys = ctx, ring, read, s.window[:0:min(max(window, 1), maxRunPages)]
	defer func() {
		s.giveUpReadAhead()
		s.ctx, s.ring, s.read, s.err, s.readAhead = nil, nil, nil, nil, s.readAhead[:0]
		p.scans.Put(s)
	}()
	keys(s.add)
	if s.err == nil {
		s.err = s.viewWindow()
	}
	return s.err
}

func (s *scan[K]) addKey(k K) bool {
	if s.err == nil {
		if s.keys = append(s.keys, k); len(s.keys) == cap(s.keys) {
			s.err = s.viewWindow()
		}
	}
	return s.err == nil
}

func (s *scan[K]) viewWindow() (err error) {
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
func (s *scan[K]) viewHit(k K, slot mapping.Slot) (served bool, err error) {
	p := s.pool
	f, h := p.table.At(slot), p.table.Hazard(slot)
	if p.slowPath.Load() != 0 || !h.Set(slot) ||
		(!f.FastView(0) || !p.layout.Same(&f.Key, key.Load(k))) && !p.keepHazard(h, f, k, s.ring, true) {
		return false, nil
	}
	defer func() {
		if !h.Clear(f, 1) {
			p.table.AfterClear(h, f)
		}
	}()
	if s.ring == nil {
		policy.Touch(&p.usage, slot)
	}
	return true, s.read(k, p.table.Page(slot))
}

// viewOther shows any page. missed says that the pool lacked it as the window began.
func (s *scan[K]) viewOther(k K, missed bool) error {
	p, show := s.pool, func(page []byte) error { return s.read(k, page) }
	if !missed {
		return p.view(s.ctx, s.ring, k, show)
	}
	if !p.enter(s.ring.getOp(), k) {
		return ErrClosed
	}
	s.readRunOf(k)
	slot, _ := p.mapper.Lookup(k)
	return p.viewPinned(s.ctx, s.ring, k, true, slot, show)
}

// lineBatch is how many hits' cache lines are asked for at a time, one batch ahead of their
// use. Pages start alike in their low bits, so more would push each other out of the cache.
const lineBatch = 4

// prefetchLines asks the processor for what the hits from the given key on will touch.
func (s *scan[K]) prefetchLines(from int) {
	p := s.pool
	lines := make([]uintptr, 0, 3*lineBatch)
	for _, slot := range s.slots[min(from, len(s.keys)):min(from+lineBatch, len(s.keys))] {
		if slot != mapping.NoSlot {
			lines = append(lines, uintptr(unsafe.Pointer(p.table.At(slot))), p.usage.Address(slot), p.firstPage+uintptr(slot)*uintptr(p.config.PageSize))
		}
	}
	cacheline.Prefetch(lines)
}

// lookAhead looks the window's keys up, and sorts those that are missing into runs.
func (s *scan[K]) lookAhead() {
	p := s.pool
	mapping.LookupBatch(p.mapper, s.keys, s.slots[:])
	s.prefetchLines(0)
	var missing []K
	for i, slot := range s.slots[:len(s.keys)] {
		if slot == mapping.NoSlot {
			missing = append(slices.Grow(missing, len(s.keys)-i), s.keys[i])
		}
	}
	itself := func(k K) K { return k }
	if s.runs = key.Runs(p.order, missing, itself, p.longestRun); len(s.runs) > 1 { // A scan's keys need no sorting.
		slices.SortFunc(missing, p.order.Compare)
		s.runs = key.Runs(p.order, slices.Compact(missing), itself, p.longestRun)
	}
}

// readRunOf reads the run that k is in, unless that has been done. On a slow store it reads all
// the window's runs. A lone page is left to its own fetch, but for the window's first, which shows
// how slow the store is. The pages are prefetched ones until they are shown, and need no pins.
func (s *scan[K]) readRunOf(k K) {
	p := s.pool
	i := slices.IndexFunc(s.runs, func(run []K) bool { return slices.Contains(run, k) })
	if i < 0 {
		return
	}
	keys := s.runs[i]
	if p.workers > 1 && p.slowReads.Load() {
		keys, s.runs = slices.Concat(s.runs...), nil
	} else {
		s.runs = slices.Delete(s.runs, i, i+1)
	}
	if len(keys) == 1 && (len(s.readAhead) > 0 || len(s.runs) == 0 || p.workers == 1) {
		return
	}
	_ = p.untilClose(s.ctx, func(ctx context.Context) error { // What fails here, the page's own fetch will report.
		runs := p.queueReads(ctx, request[K]{kind: forViewEach, ring: s.ring}, keys)
		for _, run := range runs {
			s.readAhead = append(s.readAhead, run...)
		}
		background.ForEach(ctx, runs, p.workers, nil, func(run []pageRef[K]) {
			defer p.slowReads.Observe(time.Now(), len(run)*p.config.PageSize)
			_ = p.finishReads(ctx, forViewEach, p.beginReads(run))
		})
		return nil
	})
}

// giveUpReadAhead follows a scan that ends in mid-window. The pages that it did not show
// are the first to go, and a ring may reuse their frames at once.
func (s *scan[K]) giveUpReadAhead() {
	p := s.pool
	for _, page := range s.readAhead {
		if page.is(frames.Queued) {
			p.table.CancelRead(page.frame)
		} else if page.isUnused() && p.table.ClearPrefetched(page.frame) {
			p.policy.Admit(page.frame.Slot, policy.Hash(p.words(page.key)), policy.Scanned)
		}
	}
}
