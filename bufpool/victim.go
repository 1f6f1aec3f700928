package bufpool

import (
	"context"
	"slices"
	"time"
)

// victim returns a frame that is claimed and unmapped, and whose eviction has
// left the mapper room for the key. It returns nil and no error when another has
// brought the page in.
func (p *Pool[K]) victim(ctx context.Context, r request[K]) (*frame, error) {
	s := search[K]{pool: p, key: r.key, ring: r.ring, origin: r.origin()}
	f, err := s.persist(ctx)
	if p.onWriteError != nil && len(s.failures) > 0 {
		s.report(f, err)
	}
	return f, err
}

// persist searches, and waits, until it has a frame or a reason to stop.
func (s *search[K]) persist(ctx context.Context) (*frame, error) {
	p := s.pool
	defer s.leaveLine()
	for {
		err := p.stopped(ctx)
		if err != nil {
			return nil, err
		}
		// Those who need a frame of one bank form no line: they would hold up the rest.
		if s.bank = p.conflicts(s.key); s.bank != nil {
			s.leaveLine()
		}
		if s.hasTurn || s.bank != nil || p.line.isEmpty() {
			if f := s.run(ctx); f != nil || s.interruption != nil {
				return f, s.interruption
			}
		}
		if p.line != nil && s.bank == nil && !s.hasTurn {
			s.hasTurn, err = p.line.join(ctx, s.key, s.isMapped)
		} else {
			err = s.await(ctx)
		}
		if err != nil || s.isMapped() {
			return nil, err
		}
	}
}

// stopped returns the reason why a fetch should start nothing new, or nil.
func (p *Pool[K]) stopped(ctx context.Context) error {
	if p.closing.begun.Load() {
		return ErrClosed
	}
	return ctx.Err()
}

func (s *search[K]) isMapped() bool {
	_, found := s.pool.mapper.Lookup(s.key)
	return found
}

func (s *search[K]) leaveLine() {
	if s.hasTurn {
		s.hasTurn = false
		s.pool.line.leave()
	}
}

// await follows a search that found no frame. It returns nil when a new search is
// worth making. It waits for that if the pool's own work is in the way (rule 10),
// or under WaitForFrame if pins are.
//
// A search sees each frame at another moment, so it cannot tell that all were
// pinned at once. This can: it watches each, and the last unpin of a watched
// frame broadcasts before it returns, as does a viewer. If nothing was broadcast
// by the end, every pin and post that was seen is still there.
func (s *search[K]) await(ctx context.Context) error {
	p := s.pool
	changed := p.anyChanged.channel()
	var held, passing, unwritable int
	for i := range s.candidates() {
		f := s.candidate(i)
		switch now := f.raise(watched); {
		case now&(queued|pinBits) == queued:
			p.finish(f, queued) // A prefetch that has not begun gives way.
			return nil
		case now.isClaimed() || s.bank != nil && now.dying():
			passing++
		case now.any(stuck) && len(s.failures) > 0:
			unwritable++
		case now.pins() > 0 || p.board.viewed(f, now):
			held++
		case !now.idle():
			passing++
		case now.status() > s.lastLimit():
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
	case passing > 0:
	case p.line != nil && held >= unwritable: // Or else it is the store that fails, not a page.
		if unwritable > 0 {
			return s.awaitRetry(ctx, changed)
		}
	case unwritable > 0:
		return s.failures[0].err
	case p.anyChanged.channel() == changed:
		return ErrAllPinned
	}
	return receive(ctx, changed)
}

// retryWritesAfter is how long a fetch that waits for a frame holds its failed
// writes against their pages.
const retryWritesAfter = time.Second

// awaitRetry waits for a change, or until the writes are worth another try. Nothing
// tells of a store's recovery, and those behind in the line cannot try for themselves.
func (s *search[K]) awaitRetry(ctx context.Context, changed <-chan struct{}) error {
	if s.retry == nil {
		s.retry = time.After(retryWritesAfter)
	}
	select {
	case <-s.retry:
		failed := *s
		s.failures, s.retry = nil, nil
		if s.pool.onWriteError != nil {
			failed.report(nil, nil)
		}
	case <-changed:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// report tells OnWriteError of the failures, but for one that the caller is to get.
// That may panic, so it sees to f's claim.
func (s *search[K]) report(f *frame, returned error) {
	told := false
	defer func() {
		if !told && f != nil {
			s.pool.abandon(f)
		}
	}()
	for _, failure := range s.failures {
		if failure.err != returned { //nolint:errorlint // It is this very error or not.
			s.pool.onWriteError(failure.key, failure.err)
		}
	}
	told = true
}
