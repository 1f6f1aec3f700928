package bufpool

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/mapping"
)

// A size is how many of the arena's frames the pool uses. It uses the first.
type size struct {
	resizing turn
	usable   atomic.Int64 // those that may take a new page
	settled  atomic.Int64 // usable, but during a shrink what that was before
	extent   atomic.Int64 // the most that usable has been
}

func (s *size) frames() int            { return int(s.usable.Load()) }
func (s *size) includes(f *frame) bool { return int(f.slot) < s.frames() }

// Resize changes the number of frames, to anything from 1 to MaxFrames, while the
// pool is in use.
//
// To shrink, it writes the dirty pages of the frames that go, evicts their pages,
// and gives the memory back to the system. It waits for the pins on those pages,
// so the caller should hold none. If a write fails or ctx ends, the pool keeps its
// size, and loses nothing but some clean pages.
func (p *Pool[K]) Resize(ctx context.Context, frames int) error {
	if err := errtext.InRange("bufpool: the number of frames, which MaxFrames limits,", frames, 1, len(p.arena.Headers)); err != nil {
		return err
	}
	if !p.background.enter() {
		return ErrClosed
	}
	defer p.background.leave()
	bound, cancel := p.background.bind(ctx)
	defer cancel()
	err := p.resize(bound, frames)
	if err != nil && !interrupted(ctx, err) && interrupted(bound, err) {
		return ErrClosed
	}
	return err
}

func (p *Pool[K]) resize(ctx context.Context, frames int) error {
	if err := p.size.resizing.take(ctx); err != nil {
		return err
	}
	defer p.size.resizing.leave()
	if frames < p.size.frames() {
		return p.shrink(ctx, frames)
	}
	if err := checkMemory(frames, p.pageSize); err != nil {
		return err
	}
	if err := p.commit(frames); err != nil {
		return fmt.Errorf("bufpool: growing to %d frames: %w", frames, err)
	}
	p.grow(frames)
	return nil
}

// commit takes from the system what so many frames need. Nothing may touch a frame
// before that.
func (p *Pool[K]) commit(frames int) error {
	if err := p.arena.Grow(frames); err != nil {
		return err
	}
	p.free.grow(frames)
	return p.policy.Commit(frames)
}

// grow lets the pool use so many frames, and lists those that are new and empty.
func (p *Pool[K]) grow(frames int) {
	for i := len(p.frames()); i < frames; i++ {
		p.arena.Headers[i].slot = mapping.Slot(i)
	}
	p.size.extent.Store(max(p.size.extent.Load(), int64(frames)))
	old := p.size.frames()
	p.setUsable(frames)
	p.size.settled.Store(int64(frames))
	for i := frames - 1; i >= old; i-- {
		if f := &p.arena.Headers[i]; !f.state().any(mapped | dead) {
			p.list(f, atFront)
		}
	}
	p.anyChanged.broadcast() // to those who wait for a frame
}

func (p *Pool[K]) setUsable(frames int) {
	p.size.usable.Store(int64(frames))
	p.policy.Resize(frames)
}

// shrink is rule 15.
func (p *Pool[K]) shrink(ctx context.Context, frames int) error {
	old := p.size.frames()
	going := p.arena.Headers[frames:old]
	p.setUsable(frames)
	defer func() {
		if p.size.settled.Load() != int64(frames) {
			p.grow(old)
		}
	}()
	if err := p.writeAll(ctx, going, everyLSN, p.rlock); err != nil {
		return err
	}
	for i := range going {
		if err := p.vacate(ctx, &going[i]); err != nil {
			return err
		}
	}
	p.arena.Release(frames, old)
	p.size.settled.Store(int64(frames))
	return nil
}

// A hot page may never be without a pin, or clean, so a shrink holds its fetches
// back until it has gone. But a pin may be held for long, or by somebody who waits
// for such a fetch. So if the pins do not go soon it lets fetches in again, rests,
// and tries with more patience.
const (
	firstHoldBack   = time.Millisecond
	longestHoldBack = 100 * time.Millisecond
	restPerHoldBack = 10
)

// vacate leaves f, which is beyond the pool's size, empty and without a viewer.
func (p *Pool[K]) vacate(ctx context.Context, f *frame) error {
	for patience := firstHoldBack; ctx.Err() == nil; patience = min(2*patience, longestHoldBack) {
		if empty, err := p.holdBackAndVacate(ctx, f, patience); empty || err != nil {
			return err
		}
		p.awaitUnused(ctx, f, restPerHoldBack*patience)
	}
	return ctx.Err()
}

func (p *Pool[K]) holdBackAndVacate(ctx context.Context, f *frame, patience time.Duration) (empty bool, err error) {
	f.raise(leaving)
	defer p.finish(f, leaving)
	for err == nil && p.awaitUnused(ctx, f, patience) {
		if p.claim(f) {
			p.abandon(f)
			return true, nil
		}
		_, _, err = p.tryWrite(ctx, f)
	}
	return false, err
}

// awaitUnused reports whether f was seen idle and without a viewer, in the time given.
func (p *Pool[K]) awaitUnused(ctx context.Context, f *frame, patience time.Duration) bool {
	inUse := func(s state) bool { return !s.idle() || p.board.viewed(f, s) }
	if !inUse(f.state()) {
		return ctx.Err() == nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return p.waitWhile(ctx, f, inUse) == nil
}
