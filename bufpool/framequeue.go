package bufpool

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/lwlock"
)

// This file is what a search does when it finds no frame: it waits, or says why not.

// A frameQueue orders the fetches that wait for a frame. Only its head searches, so a frame
// that comes free wakes one goroutine. While any wait, nothing is read ahead.
type frameQueue[K comparable] struct {
	head   lwlock.ContextMutex
	length atomic.Int64 // with the head

	mu    sync.Mutex
	pages map[K]*wantedPage
}

// A wantedPage is one that fetches queue for. If another brings it in, they need no frame.
type wantedPage struct {
	fetches int
	arrived chan struct{}
}

// A queuePlace is where a search stands.
type queuePlace struct {
	isHead bool
	retry  <-chan time.Time // when to try its failed writes again
}

// isNextInQueue reports whether the search may take a frame without overtaking anybody.
// Those who need a frame of one bank do not queue: they would hold up the rest.
func (s *search[K]) isNextInQueue() bool {
	if s.bank != nil && s.kind.isFetch() {
		s.leaveQueue()
		return true
	}
	return s.isHead || s.pool.frameQueue.length.Load() == 0
}

// waitForFrame returns nil when a new round is worth making.
func (s *search[K]) waitForFrame(ctx context.Context) (err error) {
	switch {
	case !s.kind.isFetch():
		return errNoFrame
	case s.bank == nil && !s.isHead:
		err = s.joinQueue(ctx)
	default:
		err = s.waitOrFail(ctx)
	}
	if err == nil && s.pool.has(s.key) {
		return errLookAgain
	}
	return err
}

// joinQueue waits until the search is the head, or its page is mapped.
func (s *search[K]) joinQueue(ctx context.Context) error {
	q := &s.pool.frameQueue
	q.length.Add(1)
	q.mu.Lock()
	page := q.pages[s.key]
	if page == nil {
		page = &wantedPage{arrived: make(chan struct{})}
		q.pages[s.key] = page
	}
	page.fetches++
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if page.fetches--; page.fetches == 0 && q.pages[s.key] == page {
			delete(q.pages, s.key)
		}
		if !s.isHead {
			q.length.Add(-1)
		}
	}()
	if s.pool.has(s.key) {
		return nil
	}
	select {
	case q.head <- struct{}{}:
		s.isHead = true
	case <-page.arrived:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// leaveQueue lets the next be the head.
func (s *search[K]) leaveQueue() {
	if s.isHead {
		s.isHead = false
		s.pool.frameQueue.length.Add(-1)
		s.pool.frameQueue.head.Unlock()
	}
}

// pageArrived follows the mapping of a page.
func (q *frameQueue[K]) pageArrived(k K) {
	if q.length.Load() == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if page := q.pages[k]; page != nil {
		close(page.arrived)
		delete(q.pages, k)
	}
}

// retryWritesAfter is how long a fetch that waits for a frame holds its failed writes
// against their pages. Nothing tells of a store's recovery, and those behind in the
// queue cannot try for themselves.
const retryWritesAfter = time.Second

// waitOrFail finds out why no frame could be had. It waits if the pool's own work is
// in the way (rule 10), or under WaitForFrame if pins are. The pins of fetches that read
// a page, or wait for that, are the pool's work until those return.
//
// A round sees each frame at another moment, so it cannot tell that all were pinned at once.
// This can: it becomes a waiter of each, and then the last unpin wakes it before it returns,
// as does a View. If nothing has woken it by the end, all that it has seen is still there.
func (s *search[K]) waitOrFail(ctx context.Context) error {
	p := s.pool
	changed := p.table.AnyChange()
	var pinnedFrames, busyFrames, unwritable int
	for i := range s.candidates() {
		f := s.candidateAt(i)
		switch now := f.AddWaiter(); {
		case now&(frames.Queued|frames.Pinned) == frames.Queued:
			p.table.CancelRead(f) // A prefetch that has not begun gives way.
			return nil
		case now.Has(frames.Claimed|frames.Draining|frames.Reading) || s.bank != nil && now.IsBeingDropped():
			busyFrames++
		case now.Has(frames.WriteFailed) && s.failedWrites > 0:
			unwritable++
		case now.Pins() > 0 && now.Pins() <= p.sharedReads.waiting(f):
			busyFrames++
		case now.Pins() > 0 || p.table.IsViewed(f, now):
			pinnedFrames++
		case !now.IsIdle():
			busyFrames++
		case now.Has(frames.Dirty) && s.failedWrites >= maxFailedWrites:
			unwritable++
		default:
			return nil
		}
	}
	// The pins may be those of others who missed the same page.
	if p.has(s.key) || !slices.Equal(s.bank, p.conflicts(s.key)) || p.closing.begun.Load() {
		return nil
	}
	switch {
	case busyFrames > 0:
	case p.config.WaitForFrame && pinnedFrames >= unwritable:
		// If most frames were unwritable, a store would have failed, and the caller should hear of it.
		if unwritable > 0 && s.retry == nil {
			s.retry = time.After(retryWritesAfter)
		}
	case unwritable > 0:
		return s.failures[0].err
	default:
		runtime.Gosched() // Fetches that are about to return have pins too.
		if p.table.AnyChange() == changed {
			return ErrAllPinned
		}
	}
	select {
	case <-changed:
	case <-s.retry:
		p.report(s.failures, nil)
		s.failures, s.failedWrites, s.retry = nil, 0, nil
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}
