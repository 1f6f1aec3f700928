package filecache

import "container/list"

const (
	// maxUnawaited bounds the running hints, the running windows and the abandoned calls
	// of a cache, each kind by itself. A call may take a socket or a thread.
	maxUnawaited = 256
	// maxFileHints keeps one file's hints from taking all those places.
	maxFileHints = maxUnawaited / 2
	// stallCalls is how many abandoned calls show that a source has stalled. One alone
	// may be a lost connection, which a retry gets past.
	stallCalls = 2
)

// A callList is calls, the oldest first, and the sum of their pages.
type callList struct {
	list.List
	pages int64
}

// first returns the oldest call, or nil.
func (l *callList) first() *call {
	if l.Len() == 0 {
		return nil
	}
	return l.Front().Value.(*call)
}

// A scheduler decides when calls start. The cache's lock guards it. A call that waits
// for a reason of its own file's is on a list of that file, where it costs others nothing.
type scheduler struct {
	// A queued call that has a reader is in queued[onDemand], whatever its purpose.
	queued, running      [purposes]callList
	abandoned, heldHints callList
	stalled              map[*File]struct{} // the files that have parked calls

	calls, maxCalls int // those that count against Config.MaxCalls, and that limit

	// In pages.
	budget   int64 // Config.Bytes
	hintRoom int64 // for the hints that are running or held
	hinted   int64 // the hints that are queued or running
}

// dispatch starts the calls that may start, each on a goroutine of its own. If mine is
// among them, the caller must run that one.
func (s *scheduler) dispatch(mine *call) {
	for cl := s.next(); cl != nil; cl = s.next() {
		if cl.waiters == 0 && cl.file.isStalled() {
			cl.abandon() // Rule 8: this hint or window was queued before the stall.
			continue
		}
		cl.move(running, &s.running[cl.purpose])
		if cl != mine {
			go cl.run()
		}
	}
}

// next returns the call to start, or nil: a reader's, or else a window, or else a hint.
// No default bound holds back a reader's call, so nested files cannot deadlock.
func (s *scheduler) next() *call {
	if s.calls >= s.maxCalls {
		return nil
	}
	if cl := s.queued[onDemand].first(); cl != nil {
		return cl
	}
	if cl := s.queued[forWindow].first(); cl != nil && s.running[forWindow].Len() < maxUnawaited {
		return cl
	}
	cl := s.queued[forHint].first()
	for cl != nil && cl.file.runningHints >= maxFileHints {
		cl.move(queued, &cl.file.laterHints)
		cl = s.queued[forHint].first()
	}
	if cl != nil && s.running[forHint].Len() < maxUnawaited && s.makeRoomForHint(cl.len()) {
		return cl
	}
	return nil
}

// makeRoomForHint sends the oldest held hints to the pool until so many pages fit, and
// reports whether they do.
func (s *scheduler) makeRoomForHint(pages int64) bool {
	for s.running[forHint].pages+s.heldHints.pages+pages > s.hintRoom {
		if s.heldHints.Len() == 0 {
			return false
		}
		s.heldHints.first().release()
	}
	return true
}

// isStalled reports whether rule 8 holds back the file's calls.
func (f *File) isStalled() bool {
	return f.abandoned >= stallCalls && f.cache.scheduler.tooManyAbandoned()
}

func (s *scheduler) tooManyAbandoned() bool {
	return s.abandoned.Len() >= maxUnawaited || s.abandoned.pages >= s.budget
}

// endStalls unparks the files that may go on, now that an abandoned call of f has returned.
func (s *scheduler) endStalls(f *File) {
	if !s.tooManyAbandoned() {
		for other := range s.stalled {
			s.unpark(other)
		}
	} else if !f.isStalled() {
		s.unpark(f)
	}
}

func (s *scheduler) unpark(f *File) {
	for f.parked.Len() > 0 {
		f.parked.first().move(queued, &s.queued[onDemand])
	}
	delete(s.stalled, f)
}

// abandonOldestInBackground cancels a running hint or window that has no reader, if any.
func (s *scheduler) abandonOldestInBackground() {
	for _, p := range [...]purpose{forHint, forWindow} {
		for place := s.running[p].Front(); place != nil; place = place.Next() {
			if cl := place.Value.(*call); cl.waiters == 0 {
				cl.abandon()
				return
			}
		}
	}
}

// move is the only way for a call to change its phase or its list, which may be nil.
// Whoever holds the lock calls dispatch before releasing it.
func (cl *call) move(to phase, queue *callList) {
	f, s, from := cl.file, &cl.file.cache.scheduler, cl.phase
	cl.count(-1)
	if cl.queue != nil {
		cl.queue.Remove(cl.place)
	}
	cl.phase, cl.queue = to, queue
	if queue != nil {
		cl.place = queue.PushBack(cl)
	}
	cl.count(+1)

	if from == abandoned {
		s.endStalls(f)
	}
	if next := f.laterHints.first(); next != nil && cl.purpose == forHint && from <= running && to > running {
		next.move(queued, &s.queued[forHint])
		next.queue.MoveToFront(next.place) // It has waited its turn once.
	}
}

// count adds the call, n times, to each sum that it is part of.
func (cl *call) count(n int) {
	f, s, pages := cl.file, &cl.file.cache.scheduler, int64(n)*cl.len()
	if cl.queue != nil {
		cl.queue.pages += pages
	}
	// If the source is a file of this cache, only that file's own calls count.
	if (cl.phase == running || cl.phase == abandoned) && f.inner == nil {
		s.calls += n
	}
	switch {
	case cl.phase == abandoned:
		f.abandoned += n
	case cl.purpose == forHint && cl.phase == queued:
		s.hinted += pages
	case cl.purpose == forHint && cl.phase == running:
		s.hinted += pages
		f.runningHints += n
	}
}
