package filecache

import (
	"context"
	"iter"
)

// Prefetch starts to read the pages of a range that the cache lacks, and returns. Ranges
// come in parallel, up to 128 of a file and 256 of a cache at once, and reads of them
// bring no read-ahead.
//
// It is a hint. It ignores what lies outside the file, and what would make the hints
// under way more than the cache can hold. If a call fails, whoever reads those pages
// asks the source again.
func (f *File) Prefetch(offset, length int64) {
	g, c, sched := &f.grid, f.cache, &f.cache.scheduler
	if offset < 0 && length > 0 {
		offset, length = 0, length+offset
	}
	if length <= 0 || offset >= g.size {
		return
	}
	end := offset + min(length, g.size-offset)
	s := span{g.pageAt(offset), g.pageAt(end-1) + 1}
	s.to = s.from + min(s.len(), sched.budget)
	missing := gaps(nil, s, min(g.longestCall, sched.hintRoom), f.isCached)
	if len(missing) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.closed.Load() || f.isStalled() {
		return
	}
	for _, s := range missing {
		for cl, part := range f.uncached(s) {
			if cl == nil {
				part.to = part.from + min(part.len(), sched.budget-sched.hinted)
				if part.len() == 0 {
					break
				}
				cl = f.newCall(context.Background(), part, forHint)
				cl.list()
			}
			cl.expect(min(end, g.start(part.to)) - max(offset, g.start(part.from)))
		}
	}
	sched.dispatch(nil)
}

// expect notes that a hint has asked for so many of the call's bytes.
func (cl *call) expect(bytes int64) {
	cl.hinted = true
	if from, to := cl.extent(); cl.purpose != onDemand {
		cl.unread = min(max(cl.unread, 0)+bytes, to-from)
	}
}

// uncached yields the parts of s that the pool lacks, each with the call that has it, or
// with nil if it needs one. The caller holds the lock.
func (f *File) uncached(s span) iter.Seq2[*call, span] {
	return func(yield func(*call, span) bool) {
		for s.len() > 0 {
			cl, part := f.callAt(s)
			s.from = part.to
			if cl == nil {
				part = f.trim(part)
			}
			if part.len() > 0 && !yield(cl, part) {
				return
			}
		}
	}
}

// trim takes the cached pages off the ends of s. To skip those within would cost a call.
func (f *File) trim(s span) span {
	for s.len() > 0 && f.isCached(s.from) {
		s.from++
	}
	for s.len() > 0 && f.isCached(s.to-1) {
		s.to--
	}
	return s
}
