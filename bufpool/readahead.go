package bufpool

import (
	"cmp"
	"context"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
)

// This file reads the pages that no fetch has pinned, for Prefetch, ViewEach and Prewarm.

// queueReads gives frames to as many of the missing pages as it can, and returns them in runs.
func (p *Pool[K]) queueReads(ctx context.Context, r request[K], keys []K) [][]pageRef[K] {
	pages := make([]pageRef[K], 0, min(len(keys), maxRunPages))
	for _, r.key = range keys {
		if p.has(r.key) {
			continue
		}
		f, err := p.startRead(ctx, &r)
		if err == nil {
			pages = append(pages, refTo(r.key, f))
		} else if err != errLookAgain && p.conflicts(r.key) == nil { //nolint:errorlint // It is never wrapped.
			break
		}
	}
	return p.sortIntoRuns(pages)
}

// beginReads takes over the reads of those pages that are still queued, and returns them.
func (p *Pool[K]) beginReads(run []pageRef[K]) (begun []pageRef[K]) {
	begun = make([]pageRef[K], 0, len(run))
	for _, page := range run {
		if page.is(frames.Queued) && page.frame.BeginRead(frames.Queued) {
			begun = append(begun, refTo(p.keyOf(page.frame), page.frame)) // It may have just been reused.
		}
	}
	return begun
}

// finishReads follows beginReads, which may have left gaps in the run. It returns the first error.
func (p *Pool[K]) finishReads(ctx context.Context, why kind, begun []pageRef[K]) (err error) {
	defer func() { // those that are left, or a panic's
		for _, page := range begun {
			p.table.EndRead(page.frame, 0)
		}
	}()
	for _, run := range key.Runs(p.order, begun, pageRef[K].getKey, p.longestRun) {
		if stopped := p.stopped(ctx); stopped != nil {
			return stopped
		}
		begun = begun[len(run):]
		err = cmp.Or(err, p.finishRead(ctx, &request[K]{kind: why}, run...))
	}
	return err
}
