package bufpool

import (
	"context"

	"github.com/bufmap/bufmap/internal/key"
)

// This file reads pages for which no fetch has a pin: ahead of need, or handed on.

// readRuns ends the reads of the frames, whose keys ascend, and returns how many pages it
// has read. A run that fails brings in none of its pages.
func (p *Pool[K]) readRuns(ctx context.Context, frames []*frame) (read int) {
	end := func(run []*frame, outcome state) {
		for _, f := range run {
			p.finish(f, f.endRead(outcome))
		}
		frames = frames[len(run):]
	}
	defer func() { end(frames, 0) }() // after a panic
	for _, run := range runsOf(p, frames, func(f *frame) K { return key.From[K](f.key) }) {
		if p.stopped(ctx) == nil && p.readRun(ctx, run) == nil {
			read += len(run)
			end(run, valid)
		} else {
			end(run, 0)
		}
	}
	return read
}

// readRun fills frames that are reading, in one call.
func (p *Pool[K]) readRun(ctx context.Context, run []*frame) error {
	first := key.From[K](run[0].key)
	if len(run) > 1 {
		pages := make([][]byte, len(run))
		for i, f := range run {
			pages[i] = p.bytes(f)
		}
		return p.runs.ReadPages(ctx, first, pages)
	}
	if err := p.store.ReadPage(ctx, first, p.bytes(run[0])); err != nil {
		return p.readFailed(ctx, run[0], first, err)
	}
	return nil
}
