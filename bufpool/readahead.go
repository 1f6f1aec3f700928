package bufpool

import (
	"context"
	"slices"

	"github.com/bufmap/bufmap/internal/key"
)

// This file reads the pages that no fetch has pinned: in runs, and for Prefetch on the
// pool's own goroutines.

// readRuns ends the reads of the frames, whose keys ascend, and returns how many pages it
// has read. A run that fails brings in none of its pages.
func (p *Pool[K]) readRuns(ctx context.Context, frames []*frame) (read int) {
	end := func(run []*frame, outcome state) {
		for _, f := range run {
			if outcome == 0 {
				p.curve.readAheadFailed(f)
			}
			p.cleanUp(f, f.endRead(outcome))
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

// A readJob is a run of queued pages.
type readJob struct {
	ctx   context.Context
	pages []frameRef
}

// startReads sees to it that the pages, which are queued, get read.
func (p *Pool[K]) startReads(ctx context.Context, pages []keyedFrame[K]) {
	runs := p.sortIntoRuns(pages)
	pf := &p.prefetcher
	pf.mu.Lock()
	defer pf.mu.Unlock()
	for _, run := range runs {
		job := readJob{ctx, make([]frameRef, len(run))}
		for i, page := range run {
			job.pages[i] = refTo(page.frame)
		}
		if pf.readers == p.concurrency {
			pf.backlog.PushBack(job)
			continue
		}
		// Begun here, so that a fetch that follows at once does not break the run.
		pf.readers++
		job.begin()
		p.background.work.Go(func() {
			for more := true; more; job, more = pf.nextJob() {
				p.readJob(job)
			}
		})
	}
	if pf.backlog.Len() > pf.mostHints() {
		pf.backlog.Keep(func(job readJob) bool { return slices.ContainsFunc(job.pages, frameRef.queued) })
	}
}

// nextJob begins a job of the backlog. If there is none it ends a reader.
func (pf *prefetcher) nextJob() (job readJob, ok bool) {
	pf.mu.Lock()
	defer pf.mu.Unlock()
	if job, ok = pf.backlog.PopFront(); !ok {
		pf.readers--
	}
	job.begin()
	return job, ok
}

// begin begins the pages' reads, and leaves out those that are no longer queued.
func (job *readJob) begin() {
	job.pages = slices.DeleteFunc(job.pages, func(page frameRef) bool {
		return !page.queued() || !page.frame.beginRead(queued)
	})
}

func (p *Pool[K]) readJob(job readJob) {
	ctx, cancel := p.background.bind(job.ctx)
	defer cancel()
	frames := make([]*frame, len(job.pages))
	for i, page := range job.pages {
		frames[i] = page.frame
	}
	p.counts.prefetched.Add(int64(p.readRuns(ctx, frames)))
}
