package bufpool

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// This file is what a miss does when it finds no frame: it waits, or says why not.

// A frameQueue orders the fetches that wait for a frame, under WaitForFrame. Only its
// head searches, so a frame that comes free wakes one goroutine.
type frameQueue[K comparable] struct {
	head   ctxMutex     // nil without WaitForFrame
	length atomic.Int64 // with the head
	// starved is the fetches that have found no frame and still lack one, in the queue
	// or out of it. While there are any, Prefetch takes none.
	starved atomic.Int64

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
	starved, isHead bool
	retry           <-chan time.Time // when to try its failed writes again
}

// isNextInQueue reports whether the search may take a frame without overtaking anybody.
// Those who need a frame of one bank do not queue: they would hold up the rest.
func (s *search[K]) isNextInQueue() bool {
	if s.bank != nil {
		s.leaveQueue()
		return true
	}
	return s.isHead || s.pool.frameQueue.length.Load() == 0
}

// waitForFrame returns nil when a new search is worth making.
func (s *search[K]) waitForFrame(ctx context.Context) (err error) {
	q := &s.pool.frameQueue
	if !s.starved {
		s.starved = true
		q.starved.Add(1)
	}
	if q.head != nil && s.bank == nil && !s.isHead {
		err = s.joinQueue(ctx)
	} else {
		err = s.waitOrFail(ctx)
	}
	if err == nil && s.isMapped() {
		return errLookAgain
	}
	return err
}

func (s *search[K]) isMapped() bool {
	_, found := s.pool.mapper.Lookup(s.key)
	return found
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
	if s.isMapped() {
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
		s.pool.frameQueue.head.unlock()
	}
}

// stopWaiting ends a search.
func (s *search[K]) stopWaiting() {
	if s.starved {
		s.leaveQueue()
		s.pool.frameQueue.starved.Add(-1)
	}
}

// pageArrived follows the mapping of a page.
func (q *frameQueue[K]) pageArrived(k K) {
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
// in the way (rule 10), or under WaitForFrame if pins are.
//
// A search sees each frame at another moment, so it cannot tell that all were
// pinned at once. This can: it becomes a waiter of each, and then the last unpin
// broadcasts before it returns, as does a View. If nothing was broadcast by the
// end, every pin and hazard pointer that was seen is still there.
func (s *search[K]) waitOrFail(ctx context.Context) error {
	p := s.pool
	changed := p.anyChanged.next()
	var pinnedFrames, busyFrames, unwritable int
	for i := range s.candidates() {
		f := s.candidate(i)
		switch now := f.addWaiter(); {
		case now&(queued|pinBits) == queued:
			p.cleanUp(f, f.cancelRead()) // A prefetch that has not begun gives way.
			return nil
		case now.has(claimed|draining) || s.bank != nil && now.isBeingDropped():
			busyFrames++
		case now.has(writeFailed) && len(s.failures) > 0:
			unwritable++
		case now.pins() > 0 || p.hazards.protects(f, now):
			pinnedFrames++
		case !now.idle():
			busyFrames++
		case now.status() > s.lastMaxStatus():
			unwritable++
		default:
			return nil
		}
	}
	// The pins may be those of others who missed the same page.
	if s.isMapped() || !slices.Equal(s.bank, p.conflicts(s.key)) || p.closing.begun.Load() {
		return nil
	}
	switch {
	case busyFrames > 0: // The pool's own work will end.
	case p.frameQueue.head != nil && pinnedFrames >= unwritable:
		// WaitForFrame waits for pins. But if most frames are unwritable, a store has failed,
		// and the caller should hear of it.
		if unwritable > 0 && s.retry == nil {
			s.retry = time.After(retryWritesAfter)
		}
	case unwritable > 0:
		return s.failures[0].err
	case p.anyChanged.next() == changed: // There was no broadcast since the loop began.
		return ErrAllPinned
	}
	select {
	case <-changed:
	case <-s.retry:
		if p.onWriteError != nil {
			s.reportFailures(nil)
		}
		s.failures, s.retry = nil, nil
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}
