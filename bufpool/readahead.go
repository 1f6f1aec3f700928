package bufpool

import (
	"context"
	"slices"

	"github.com/bufmap/bufmap/internal/key"
)

// This file makes the reads that prefetch.go has found frames for.

// A readJob is a run's frames. They are hints until they are loading: a fetch or
// a drop may take one out of the queue.
type readJob struct {
	ctx    context.Context
	frames []*frame
}

// startReads sees to it that the pages, which are queued, get read.
func (p *Pool[K]) startReads(ctx context.Context, pages []keyedFrame[K]) {
	runs := p.sortIntoRuns(pages)
	pf := &p.prefetches
	pf.mu.Lock()
	defer pf.mu.Unlock()
	for _, run := range runs {
		job := readJob{ctx, make([]*frame, len(run))}
		for i, page := range run {
			job.frames[i] = page.frame
		}
		if pf.readers == p.concurrency {
			pf.backlog = append(pf.backlog, job)
			continue
		}
		// Begun here, so that a fetch that follows at once does not break the run.
		pf.readers++
		job.begin()
		p.background.work.Go(func() {
			for more := true; more; job, more = pf.next() {
				p.readJob(job)
			}
		})
	}
}

// next begins a job of the backlog, or ends a reader.
func (pf *prefetcher) next() (job readJob, ok bool) {
	pf.mu.Lock()
	defer pf.mu.Unlock()
	if len(pf.backlog) == 0 {
		pf.readers--
		pf.backlog = nil
		return job, false
	}
	job, pf.backlog = pf.backlog[0], pf.backlog[1:]
	job.begin()
	return job, true
}

// begin makes the frames loading, and leaves out those that are no longer queued.
func (job *readJob) begin() {
	job.frames = slices.DeleteFunc(job.frames, func(f *frame) bool {
		for s := f.state(); s.any(queued); s = f.state() {
			if f.swap(s, s&^queued|loading) {
				return false
			}
		}
		return true
	})
}

func (p *Pool[K]) readJob(job readJob) {
	ctx, cancel := p.background.bind(job.ctx)
	defer cancel()
	for _, run := range runsOf(p, job.frames, func(f *frame) K { return key.From[K](f.key) }) {
		var outcome state
		if ctx.Err() == nil && p.readRun(ctx, run) == nil {
			p.counts.prefetched.Add(int64(len(run)))
			outcome = valid
		}
		for _, f := range run {
			p.endIO(f, loading, outcome)
		}
	}
}

func (p *Pool[K]) readRun(ctx context.Context, run []*frame) error {
	if len(run) == 1 {
		return p.readPage(ctx, run[0])
	}
	pages := make([][]byte, len(run))
	for i, f := range run {
		pages[i] = p.bytes(f)
	}
	return p.runs.ReadPages(ctx, key.From[K](run[0].key), pages)
}
