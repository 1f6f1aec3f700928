package bufpool

import (
	"context"
	"sync"
	"sync/atomic"
)

// A line is the fetches that wait for a frame, under WaitForFrame. Only the one
// whose turn it is searches, so a frame that comes free wakes one goroutine.
type line[K comparable] struct {
	turn   turn
	length atomic.Int64 // with the one whose turn it is

	mu    sync.Mutex
	pages map[K]*awaited
}

// An awaited is a page that fetches stand in line for. If another fetch brings it
// in, they need no frame.
type awaited struct {
	fetches int
	arrived chan struct{}
}

func newLine[K comparable]() *line[K] { return &line[K]{turn: newTurn(), pages: make(map[K]*awaited)} }

// isEmpty is true of a nil line.
func (l *line[K]) isEmpty() bool { return l == nil || l.length.Load() == 0 }

// join waits for the turn, and reports whether it has it. It stops waiting if the
// page is mapped.
func (l *line[K]) join(ctx context.Context, k K, isMapped func() bool) (hasTurn bool, err error) {
	l.length.Add(1)
	l.mu.Lock()
	page := l.pages[k]
	if page == nil {
		page = &awaited{arrived: make(chan struct{})}
		l.pages[k] = page
	}
	page.fetches++
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if page.fetches--; page.fetches == 0 && l.pages[k] == page {
			delete(l.pages, k)
		}
		if !hasTurn {
			l.length.Add(-1)
		}
	}()
	if isMapped() {
		return false, nil
	}
	select {
	case l.turn <- struct{}{}:
		return true, nil
	case <-page.arrived:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// leave passes the turn on.
func (l *line[K]) leave() {
	l.length.Add(-1)
	l.turn.leave()
}

// announce follows the mapping of a page.
func (l *line[K]) announce(k K) {
	if l.isEmpty() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if page := l.pages[k]; page != nil {
		close(page.arrived)
		delete(l.pages, k)
	}
}
