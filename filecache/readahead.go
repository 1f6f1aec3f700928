package filecache

import "context"

const (
	// By default, windows may take one part in roomShare of a cache's size, or minRoom.
	roomShare = 4
	minRoom   = 1 << 20
	// One window may take one part in windowShare of that: a stream has two at a time,
	// and leaves a part for the next stream.
	windowShare          = 3
	minWindow, maxWindow = 256 << 10, 8 << 20
	// maxHeld keeps idle windows from making the list long to search.
	maxHeld = 256
	// A stream may ask for three windows in one round trip, and so for twice that between
	// two reads of another that keeps pace with it.
	idleWindows = 6
)

// windows are those that a cache holds back from its pool (rule 6). They are guarded
// by its lock.
type windows struct {
	held                []*call // the oldest first
	room, free, largest int64   // in pages; largest is 0 if read-ahead is off
	now                 uint64
}

// newWindows takes Config.ReadAhead, and the most pages that windows may be given.
func newWindows(largest, bytes, pageSize, budget int64) windows {
	if largest < 0 {
		return windows{}
	}
	if largest == 0 {
		largest = min(max(bytes/roomShare/windowShare, minWindow), maxWindow)
	}
	largest = max(min(largest, bytes/windowShare)/pageSize, 1)
	room := min(max(bytes/roomShare/pageSize, minRoom/pageSize, windowShare*largest), budget)
	return windows{room: room, free: room, largest: largest}
}

// readAhead makes the next window of s, if a read that ends at the given page has entered
// the last.
func (f *File) readAhead(s *stream, reached int64) {
	g, c := &f.grid, f.cache
	if !s.proven() || s.ahead-reached >= max(s.window, 1) {
		return
	}
	// Rule 7. The part of its first page that the stream passed over is wasted already.
	earned := s.end - s.start - s.unused - (s.start - g.start(s.from))
	limit := g.pages
	if earned < g.size-s.end {
		limit = g.pageAt(s.end + max(earned, 0))
	}
	if limit <= s.ahead {
		return
	}
	s.window = c.grant(s, limit-s.ahead)
	next := span{s.ahead, s.ahead + s.window}
	s.ahead = next.to
	for listed, part := range f.uncached(next) {
		if listed == nil {
			cl := f.newCall(context.Background(), part, forWindow)
			f.object.list(cl)
			c.holdForStream(cl, s)
		}
	}
}

// grant returns how many of the wanted pages s may read ahead. Streams that run side
// by side get equal shares. One that has not been seen for idleWindows of those of s
// has most likely stopped, and its own go to the pool if their room is needed.
func (c *Cache) grant(s *stream, wanted int64) int64 {
	ws, since := &c.windows, s.asked[0]
	copy(s.asked[:], s.asked[1:])
	s.asked[idleWindows-1] = ws.now
	idle := func(cl *call) bool { return cl.phase == completed && cl.stream != s && cl.stream.seen < since }
	shares := int64(2) // A stream has up to two windows at a time.
	for _, cl := range ws.held {
		if cl.stream != s && !idle(cl) {
			shares++
		}
	}
	wanted = min(wanted, ws.largest, max(ws.room/shares, 1))
	for ws.free < wanted || len(ws.held) >= maxHeld {
		if !c.releaseWindow(idle) {
			break
		}
	}
	return min(wanted, ws.free)
}
