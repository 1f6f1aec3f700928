package bufpool

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/memlimit"
)

// Resize changes the number of frames, to anything from 1 to MaxFrames, while the
// pool is in use.
//
// To shrink, it evicts the coldest pages if the others leave too few frames, moves
// the rest out of the frames that go, and gives their memory back to the system. It
// writes the dirty pages that it evicts or moves, and waits for the pins on the frames
// that go, so the caller should hold none. If a write fails or ctx ends, the pool
// keeps its size, and loses nothing but some clean pages.
func (p *Pool[K]) Resize(ctx context.Context, frames int) error {
	if err := errtext.InRange("bufpool: the number of frames, which MaxFrames limits,", frames, 1, len(p.table.Headers)); err != nil {
		return err
	}
	return p.untilClose(ctx, func(ctx context.Context) error {
		if err := p.resizing.Lock(ctx); err != nil {
			return err
		}
		defer p.resizing.Unlock()
		if p.curve != nil {
			defer p.curve.AfterResize(frames)
		}
		if frames < p.table.Size() {
			return p.shrink(ctx, frames)
		}
		if err := memlimit.CheckReserved(memoryNeeded(frames, p.config.PageSize)); err != nil {
			return err
		}
		if err := p.grow(frames); err != nil {
			return fmt.Errorf("bufpool: growing to %d frames: %w", frames, err)
		}
		return nil
	})
}

// grow first takes from the system what so many frames need. Nothing may touch a frame before that.
func (p *Pool[K]) grow(frames int) error {
	err := cmp.Or(p.table.Grow(frames), p.policy.Commit(frames))
	if err == nil {
		p.setSize(frames)
		p.reportedSize.Store(int64(frames))
	}
	return err
}

// setSize lets the pool use so many frames.
func (p *Pool[K]) setSize(frames int) {
	p.table.SetSize(frames)
	p.policy.Resize(frames)
}
