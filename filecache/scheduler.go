package filecache

import (
	"cmp"
	"container/list"
	"context"
	"math"
)

// A scheduler decides when calls start (rule 8). The cache's lock guards it.
//
// It keeps two bounds: on the calls that are running, and on the buffers of those that
// may have no reader. Hints and windows are charged to that budget when they start. A
// reader's call is charged when it is abandoned, or at once if its source seems stalled.
type scheduler struct {
	// The queued calls, the oldest first: those that have a reader, and the others.
	foreground, background list.List

	// running is the calls that count against maxCalls, the oldest first.
	running  list.List
	maxCalls int

	// In pages. Background calls leave a part of the budget for the first to be abandoned.
	charged, budget, backgroundBudget int64
	hinted                            int64 // of the hints that are not yet completed

	stalled map[*File]int // how many abandoned calls a file has running
}

func newScheduler(maxCalls int, frames int64) scheduler {
	return scheduler{
		maxCalls: cmp.Or(maxCalls, math.MaxInt),
		budget:   frames, backgroundBudget: frames - frames/4,
		stalled: make(map[*File]int),
	}
}

func (s *scheduler) add(cl *call) {
	if cl.purpose == forHint {
		s.hinted += cl.len()
	}
	s.requeue(cl)
}

// requeue puts a call in the right queue, after its waiters have changed.
func (s *scheduler) requeue(cl *call) {
	queue := &s.background
	if cl.waiters > 0 || cl.purpose == onDemand {
		queue = &s.foreground
	}
	if cl.phase != queued || cl.queue == queue {
		return
	}
	if cl.queue != nil {
		cl.queue.Remove(cl.place)
	}
	cl.queue, cl.place = queue, queue.PushBack(cl)
}

// dispatch starts the calls that the bounds allow, each on a goroutine of its own. If
// mine is among them it leaves that one for the caller to run, and reports so.
func (c *Cache) dispatch(mine *call) (runMine bool) {
	s := &c.scheduler
	if s.charged > s.backgroundBudget { // A hint that a reader joined has started regardless.
		c.releaseHint()
	}
	for place := s.foreground.Front(); place != nil && s.hasFreeCall(); {
		cl := place.Value.(*call)
		place = place.Next()
		if s.lacksMemory(cl) {
			c.makeRoom(cl)
			continue
		}
		s.start(cl)
		if cl == mine {
			runMine = true
		} else {
			go cl.run()
		}
	}
	for s.background.Len() > 0 && s.hasFreeCall() {
		cl := s.background.Front().Value.(*call)
		if s.charged+cl.len() > s.backgroundBudget {
			c.makeRoom(cl)
			break
		}
		s.start(cl)
		go cl.run()
	}
	return runMine
}

func (s *scheduler) hasFreeCall() bool { return s.running.Len() < s.maxCalls }

// lacksMemory reports whether a queued call must wait for memory even with a reader.
func (s *scheduler) lacksMemory(cl *call) bool { return !cl.awaited && s.mustWait(cl.file, cl.len()) }

// seemsHung reports whether a call may never return, or never start.
func (s *scheduler) seemsHung(cl *call) bool {
	return cl.phase == running && cl.abandoned || cl.phase == queued && s.lacksMemory(cl)
}

// piecesInBudget sets the length of the calls into which a read is cut if it lacks memory.
// They start as they fit, so one hung call does not stop a long read.
const piecesInBudget = 8

// firstCall returns as much of part as a read of f is to ask for in one call.
func (s *scheduler) firstCall(ctx context.Context, f *File, part span) span {
	if ctx.Done() != nil && s.mustWait(f, part.len()) {
		part.to = part.from + min(part.len(), max(s.budget/piecesInBudget, 1))
	}
	return part
}

// oldestInBackground returns the first running hint or window that has no reader, or nil.
func (s *scheduler) oldestInBackground() *call {
	for place := s.running.Front(); place != nil; place = place.Next() {
		if cl := place.Value.(*call); cl.waiters == 0 && !cl.abandoned {
			return cl
		}
	}
	return nil
}

// mustWait reports whether a reader of f that may give up has to wait for memory, before
// it calls for so many pages.
func (s *scheduler) mustWait(f *File, pages int64) bool {
	return s.charged+pages > s.budget && s.seemsStalled(f)
}

// seemsStalled reports whether the next call of f's source is likely to be abandoned:
// because one of its own is, or those of several earlier files (rule 8). One stalled
// source alone holds up no other.
func (s *scheduler) seemsStalled(f *File) bool {
	if s.stalled[f] > 0 {
		return true
	}
	earlier := 0
	for other := range s.stalled {
		if other.serial < f.serial {
			if earlier++; earlier > 1 {
				return true
			}
		}
	}
	return false
}

func (s *scheduler) start(cl *call) {
	cl.queue.Remove(cl.place)
	cl.phase = running
	// A file of this cache takes its turn when it calls its own source.
	if cl.file.inner == nil {
		cl.place = s.running.PushBack(cl)
	}
	if cl.purpose != onDemand || !cl.awaited && s.seemsStalled(cl.file) {
		s.charge(cl)
	}
}

// abandon notes that a running call may never return.
func (s *scheduler) abandon(cl *call) {
	if !cl.abandoned {
		cl.abandoned = true
		s.stalled[cl.file]++
		s.charge(cl)
	}
}

// remove takes a call that is about to be completed out of the queue, or off the count.
func (s *scheduler) remove(cl *call) {
	if cl.phase == queued {
		cl.queue.Remove(cl.place)
	} else if cl.file.inner == nil {
		s.running.Remove(cl.place)
	}
	if cl.purpose == forHint {
		s.hinted -= cl.len()
	}
	if cl.abandoned {
		if s.stalled[cl.file]--; s.stalled[cl.file] == 0 {
			delete(s.stalled, cl.file)
		}
	}
}

func (s *scheduler) charge(cl *call) {
	if !cl.charged {
		cl.charged = true
		s.charged += cl.len()
	}
}

// refund gives back what a retired call took of the budget.
func (s *scheduler) refund(cl *call) {
	if cl.charged {
		s.charged -= cl.len()
	}
}
