package bufpool

import (
	"context"
	"iter"
	"slices"
	"unsafe"

	"github.com/bufmap/bufmap/internal/cacheline"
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
	pool  *Pool[K]
	ring  *Ring[K]
	keys  []K
	slots [maxRunPages]mapping.Slot // as the window began
	runs  [][]K                     // of the missing keys, yet to be read
}

func (p *Pool[K]) viewEach(ctx context.Context, ring *Ring[K], keys iter.Seq[K], read func(K, []byte) error) error {
	// A window's runs must all fit in the frames that read-ahead may have.
	window := p.size.frames() / framesPerPrefetched
	if ring != nil {
		window = ring.size
	}
	window = min(max(window, 1), maxRunPages)
	s := stream[K]{pool: p, ring: ring, keys: make([]K, 0, window)}
	for k := range keys {
		if s.keys = append(s.keys, k); len(s.keys) == window {
			if err := s.viewWindow(ctx, read); err != nil {
				return err
			}
			s.keys = s.keys[:0]
		}
	}
	return s.viewWindow(ctx, read)
}

func (s *stream[K]) viewWindow(ctx context.Context, read func(K, []byte) error) error {
	p := s.pool
	s.lookAhead()
	for i, k := range s.keys {
		if i%lineBatch == 0 {
			s.prefetchLines(i + lineBatch)
		}
		err := ctx.Err()
		show := func(page []byte) error { return read(k, page) }
		switch {
		case err != nil:
		case s.slots[i] != mapping.NoSlot:
			err = p.view(ctx, s.ring, k, show, false)
		default:
			err = s.viewMissing(ctx, k, show)
		}
		if err != nil {
			return err
		}
	}
	return nil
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

func (s *stream[K]) viewMissing(ctx context.Context, k K, show func([]byte) error) error {
	p, r := s.pool, request[K]{key: k, ring: s.ring, readAhead: true}
	if !p.enter(r.op(), k) {
		return ErrClosed
	}
	s.readRunOf(ctx, k)
	slot, _ := p.mapper.Lookup(k)
	return p.viewPinned(ctx, &r, slot, show)
}

// readRunOf reads the run that k is in, if there is one and this is its first key to come.
// The pages are prefetched ones until they are shown: so they need no pins, and if the
// stream ends first, they go as others do that nobody fetches.
func (s *stream[K]) readRunOf(ctx context.Context, k K) {
	p := s.pool
	i := slices.IndexFunc(s.runs, func(run []K) bool { return slices.Contains(run, k) })
	if i < 0 {
		return
	}
	run := s.runs[i]
	s.runs = slices.Delete(s.runs, i, i+1)
	_ = p.untilClose(ctx, func(ctx context.Context) error { // What fails here, the page's own fetch will report.
		pages := make([]keyedFrame[K], 0, len(run))
		defer func() {
			frames := make([]*frame, 0, len(pages))
			for _, page := range pages {
				if page.frame.beginRead(queued) {
					frames = append(frames, page.frame)
				}
			}
			p.counts.mine().misses.Add(int64(p.readRuns(ctx, frames)))
		}()
		p.queueReads(ctx, s.ring, run, &pages)
		return nil
	})
}
