package filecache

import "slices"

// This file keeps the pages of windows and hints out of the pool until they are read (rule 6).
// Its callers hold the lock.

// holdForStream holds a new window, until s has passed it.
func (c *Cache) holdForStream(cl *call, s *stream) {
	from, to := cl.extent()
	// If it serves more bytes than it has, it is not just a scan's.
	cl.held, cl.unread = true, to-from+1
	cl.stream, s.windows = s, append(s.windows, cl)
	c.windows.held = append(c.windows.held, cl)
	c.windows.free -= cl.len()
}

// holdForHint holds a call until so many more bytes have been read from it. It takes over
// a window, whose stream will now not be seen to pass it.
func (c *Cache) holdForHint(cl *call, bytes int64) {
	cl.hinted = true
	if cl.stream != nil {
		c.detach(cl)
		cl.unread = 0
		if cl.phase == completed {
			cl.place = c.readyHints.PushBack(cl)
		}
	} else if !cl.held && (cl.phase != queued || cl.purpose == onDemand) {
		return // It is on its way to the pool.
	}
	from, to := cl.extent()
	cl.held, cl.unread = true, min(cl.unread+bytes, to-from)
}

// noteRead releases a call that has served what it was held for.
func (c *Cache) noteRead(cl *call, bytes int) {
	if cl.unread -= int64(bytes); cl.unread <= 0 {
		c.release(cl)
	}
}

// release lets a call go to the pool when it is completed, if it is held.
func (c *Cache) release(cl *call) {
	switch {
	case !cl.held:
		return
	case cl.stream != nil:
		c.detach(cl)
	case cl.phase == completed:
		c.readyHints.Remove(cl.place)
	}
	cl.held, cl.unread = false, 0
	if cl.phase == completed {
		c.completed = append(c.completed, cl)
	}
}

// detach takes a window from its stream.
func (c *Cache) detach(cl *call) {
	s, ws := cl.stream, &c.windows
	isIt := func(other *call) bool { return other == cl }
	cl.stream, s.windows, ws.held = nil, slices.DeleteFunc(s.windows, isIt), slices.DeleteFunc(ws.held, isIt)
	ws.free += cl.len()
}

// writeOff releases a call that has failed or was abandoned. Its stream starts afresh.
func (c *Cache) writeOff(cl *call) {
	if s := cl.stream; s != nil {
		s.score, s.window, s.ahead, s.unused = 0, 0, s.to, s.end-s.start
	}
	c.release(cl)
}

// makeRoom releases a buffer for a call that lacks memory: the oldest hint's, or else the
// oldest window's. Windows share their room by themselves.
func (c *Cache) makeRoom(cl *call) {
	if !c.releaseHint() && cl.stream == nil {
		c.releaseWindow(func(window *call) bool { return window.phase == completed })
	}
}

// releaseHint releases the oldest hint that is completed, and reports whether there was one.
func (c *Cache) releaseHint() bool {
	oldest := c.readyHints.Front()
	if oldest != nil {
		c.release(oldest.Value.(*call))
	}
	return oldest != nil
}

// releaseWindow releases the oldest window that matches before its stream has passed, and
// reports whether there was one. Nobody will see if it is read, so it counts as wasted.
func (c *Cache) releaseWindow(match func(*call) bool) bool {
	i := slices.IndexFunc(c.windows.held, match)
	if i < 0 {
		return false
	}
	cl := c.windows.held[i]
	cl.stream.unused += cl.len() * cl.file.grid.pageSize
	c.release(cl)
	return true
}
