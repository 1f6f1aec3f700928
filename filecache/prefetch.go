package filecache

import (
	"context"
	"iter"
)

// Prefetch starts to read the pages of a range that the cache lacks, and returns. Ranges
// come in parallel, and reads of them bring no read-ahead.
//
// It is a hint. It ignores what lies outside the file, and what would make the hints
// under way more than the cache can hold. If a call fails, whoever reads those pages
// asks the source again.
func (f *File) Prefetch(offset, length int64) {
	g, c := &f.grid, f.cache
	if offset < 0 && length > 0 {
		offset, length = 0, length+offset
	}
	if length <= 0 || offset >= g.size {
		return
	}
	end := offset + min(length, g.size-offset)
	s := span{g.pageAt(offset), g.pageAt(end-1) + 1}
	s.to = s.from + min(s.len(), c.scheduler.budget)
	missing := gaps(nil, s, min(g.longestCall, c.scheduler.backgroundBudget), f.isCached)
	if len(missing) == 0 || f.lockIfOpen(context.Background()) != nil {
		return
	}
	defer c.unlock()
	for _, s := range missing {
		for cl, part := range f.uncached(s) {
			if cl == nil {
				part.to = part.from + min(part.len(), c.scheduler.budget-c.scheduler.hinted)
				if part.len() == 0 {
					return
				}
				cl = f.newCall(context.Background(), part, forHint)
				f.object.list(cl)
			}
			c.holdForHint(cl, min(end, g.start(part.to))-max(offset, g.start(part.from)))
		}
	}
}

// uncached yields the parts of s that the pool lacks, each with the call that has it, or
// with nil if it needs one. The caller holds the lock.
func (f *File) uncached(s span) iter.Seq2[*call, span] {
	return func(yield func(*call, span) bool) {
		for s.len() > 0 {
			cl, part := f.object.callAt(s)
			if cl != nil && cl.phase == running && cl.abandoned {
				f.object.unlist(cl)
				continue
			}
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

// trim takes the cached pages off the ends of s. Those within are not worth a call.
func (f *File) trim(s span) span {
	for s.len() > 0 && f.isCached(s.from) {
		s.from++
	}
	for s.len() > 0 && f.isCached(s.to-1) {
		s.to--
	}
	return s
}
