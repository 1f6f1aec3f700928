package bufpool

import (
	"context"
	"slices"
	"sync/atomic"
)

// A line is the fetches that wait for a frame, under WaitForFrame. Only the one
// whose turn it is searches, so a frame that comes free wakes one goroutine.
type line struct {
	turn   turn
	length atomic.Int64
}

// victim returns a frame that is claimed and unmapped, and whose eviction has
// left the mapper room for the key. It returns nil and no error when things
// have changed and the fetch should start again.
func (p *Pool[K]) victim(ctx context.Context, r request[K]) (*frame, error) {
	if err := p.stopped(ctx); err != nil {
		return nil, err
	}
	s := p.newSearch(r, r.origin())
	// Those who need a frame of one bank form no line: they would hold up the rest.
	inLine := p.line != nil && s.bank == nil
	if !inLine || p.line.length.Load() == 0 {
		if f, err := s.run(ctx); f != nil || err != nil {
			return f, err
		}
	}
	if inLine {
		return p.victimInTurn(ctx, r)
	}
	return nil, s.await(ctx, r.key)
}

// stopped returns the reason why a fetch should start nothing new, or nil.
func (p *Pool[K]) stopped(ctx context.Context) error {
	if p.closing.begun.Load() {
		return ErrClosed
	}
	return ctx.Err()
}

func (p *Pool[K]) victimInTurn(ctx context.Context, r request[K]) (*frame, error) {
	p.line.length.Add(1)
	defer p.line.length.Add(-1)
	if err := p.line.turn.take(ctx); err != nil {
		return nil, err
	}
	defer p.line.turn.leave()
	for {
		s := p.newSearch(r, r.origin())
		if _, found := p.mapper.Lookup(r.key); found || s.bank != nil {
			return nil, nil
		}
		if err := p.stopped(ctx); err != nil {
			return nil, err
		}
		if f, err := s.run(ctx); f != nil || err != nil {
			return f, err
		}
		if err := s.await(ctx, r.key); err != nil {
			return nil, err
		}
	}
}

// await follows a search that found no idle candidate. It returns nil when a new
// search is worth making. It waits for that if the pool's own work is in the way
// (rule 10), or under WaitForFrame.
//
// A search sees each frame at another moment, so it cannot tell that all were
// pinned at once. This can: it watches each, and the last unpin of a watched
// frame broadcasts before it returns, as does a viewer. If nothing was broadcast
// by the end, every pin and post that was seen is still there.
func (s *search[K]) await(ctx context.Context, k K) error {
	p := s.pool
	changed := p.anyChanged.channel()
	passing := false
	for i := range s.candidates() {
		f := s.candidate(i)
		now := f.raise(watched)
		held := now.pins() > 0 || p.board.viewed(f, now)
		if now.idle() && !held {
			return nil
		}
		passing = passing || !held || now.isClaimed() || s.bank != nil && now.dying()
	}
	// The pins may be those of others who missed the same page.
	if _, found := p.mapper.Lookup(k); found || !slices.Equal(s.bank, p.conflicts(k)) || p.closing.begun.Load() {
		return nil
	}
	if !passing && p.line == nil && p.anyChanged.channel() == changed {
		return ErrAllPinned
	}
	return receive(ctx, changed)
}
