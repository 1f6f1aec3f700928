package bufpool

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/mapping"
)

// A size is how many of the arena's frames the pool uses. It uses the first.
type size struct {
	resizing  ctxMutex
	usable    atomic.Int64 // those that may take a new page
	reported  atomic.Int64 // usable, but during a shrink what that was before
	highWater atomic.Int64 // the most that usable has been
}

func (s *size) frames() int            { return int(s.usable.Load()) }
func (s *size) includes(f *frame) bool { return int(f.slot) < s.frames() }

// Resize changes the number of frames, to anything from 1 to MaxFrames, while the
// pool is in use.
//
// To shrink, it evicts the coldest pages if the others leave too few frames, moves
// the rest out of the frames that go, and gives their memory back to the system. It
// writes the dirty pages that it evicts or moves, and waits for the pins on the frames
// that go, so the caller should hold none. If a write fails or ctx ends, the pool
// keeps its size, and loses nothing but some clean pages.
func (p *Pool[K]) Resize(ctx context.Context, frames int) error {
	if err := errtext.InRange("bufpool: the number of frames, which MaxFrames limits,", frames, 1, len(p.arena.Headers)); err != nil {
		return err
	}
	return p.untilClose(ctx, func(ctx context.Context) error { return p.resize(ctx, frames) })
}

func (p *Pool[K]) resize(ctx context.Context, frames int) error {
	if err := p.size.resizing.lock(ctx); err != nil {
		return err
	}
	defer p.size.resizing.unlock()
	defer p.curve.afterResize(frames)
	if frames < p.size.frames() {
		return p.shrink(ctx, frames)
	}
	if err := memlimit.CheckReserved(memoryNeeded(frames, p.pageSize)); err != nil {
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
	return p.policy.Commit(frames)
}

// grow lets the pool use so many frames, and lists those that are new and empty.
func (p *Pool[K]) grow(frames int) {
	for i := len(p.frames()); i < frames; i++ {
		p.arena.Headers[i].slot = mapping.Slot(i)
	}
	p.size.highWater.Store(max(p.size.highWater.Load(), int64(frames)))
	old := p.size.frames()
	p.setUsable(frames)
	p.size.reported.Store(int64(frames))
	for i := frames - 1; i >= old; i-- {
		if f := &p.arena.Headers[i]; !f.state().has(mapped | dropped) {
			p.addToFreelist(&p.freelist.empty, f)
		}
	}
	p.anyChanged.broadcast() // to those who wait for a frame
}

func (p *Pool[K]) setUsable(frames int) {
	p.size.usable.Store(int64(frames))
	p.policy.Resize(frames)
}
