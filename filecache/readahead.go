package filecache

import (
	"context"
	"slices"
)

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
	// A stream is idle if it has not missed while another asked for so many windows. Two busy
	// streams can be two round trips apart, and each may ask for three windows in one.
	idleWindows = 6
)

// windows are a cache's calls for read-ahead, until they go to the pool. They are guarded
// by its lock.
type windows struct {
	all                 []*call // the oldest first
	room, free, largest int64   // in pages; largest is 0 if read-ahead is off
	now                 uint64  // counts the misses that streams have seen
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

// readAhead notes a read that the pool could not serve, and makes its stream's next window
// if that is due. last is the last span that the read lacks. The caller holds the lock.
func (f *File) readAhead(ctx context.Context, r request, last span) {
	g, ws := &f.grid, &f.cache.windows
	serving := f.cache.listed[f.key(last.to-1)]
	// A hint says how far the reader will go, so it needs no read-ahead.
	if ws.largest == 0 || serving != nil && serving.hinted {
		return
	}
	f.missed += int64(len(r.p))
	s, advanced := f.follow(r, serving)
	// A window that the stream has passed goes to the pool, once no late read can fill a gap in it.
	for _, cl := range slices.Backward(s.windows) {
		if s.end-g.start(cl.to) >= min(s.wasted*g.pageSize, reorder/2) {
			cl.markRead(cl.unread)
		}
	}
	// A window that is shorter than the reads would only split their calls.
	if !advanced || !s.proven() || g.pageAt(int64(len(r.p))) > ws.largest || f.isStalled() {
		return
	}

	// The next window is due when the stream has entered the last.
	from := s.ahead
	if f.object.closesEarly && g.pageAt(f.missed) < 2*ws.largest {
		// This file may be closed after this read, which would cancel a window in the background.
		// So a window starts only at a page that the read needs, and the read waits for it.
		if serving != nil {
			return
		}
		from, s.ahead = last.from, s.to
	} else if s.ahead-s.to >= max(s.window, 1) {
		return
	}
	// The call may start with the read's own pages, which must not take it past longestCall.
	to := from + min(s.limit(g)-from, s.ahead-from+ws.largest, max(ws.largest, g.longestCall))
	if to > s.ahead {
		to = from + ws.grant(s, to-from)
	}
	if to <= s.ahead {
		return
	}
	s.window, s.ahead = to-s.ahead, to
	for listed, part := range f.uncached(span{from, to}) {
		if listed == nil {
			cl := f.newCall(ctx, part, forWindow)
			cl.list()
			cl.attach(s)
		}
	}
}

// grant returns how many of the wanted pages s may read ahead. Streams that run side
// by side get equal shares. Windows that are passed or idle go to the pool if their room is needed.
func (ws *windows) grant(s *stream, wanted int64) int64 {
	since := s.asked[0]
	copy(s.asked[:], s.asked[1:])
	s.asked[idleWindows-1] = ws.now
	idle := func(cl *call) bool {
		return cl.phase == held && (cl.to <= cl.stream.to || cl.stream != s && cl.stream.seen < since)
	}
	shares := int64(2) // A stream has up to two windows at a time.
	for _, cl := range ws.all {
		if cl.stream != s && !idle(cl) {
			shares++
		}
	}
	wanted = min(wanted, max(ws.room/shares, 1))
	for ws.free < wanted || len(ws.all) >= maxHeld {
		i := slices.IndexFunc(ws.all, idle)
		if i < 0 {
			break
		}
		// Hits are not seen, so the stream must assume that the rest of this window goes unread.
		cl := ws.all[i]
		cl.stream.wasted += max(cl.to-max(cl.from, cl.stream.to), 0)
		cl.release()
	}
	return min(wanted, ws.free)
}

// attach gives a new window its room, and its stream.
func (cl *call) attach(s *stream) {
	ws := &cl.file.cache.windows
	// A scan reads each byte once. A window that has served more bytes than its size is being
	// reused, and belongs in the pool even if its stream has not passed it.
	from, to := cl.extent()
	cl.unread = to - from + 1
	cl.stream, s.windows, ws.all = s, append(s.windows, cl), append(ws.all, cl)
	ws.free -= cl.len()
}

// detach undoes attach, if the call is attached.
func (cl *call) detach() {
	if s, ws := cl.stream, &cl.file.cache.windows; s != nil {
		isIt := func(other *call) bool { return other == cl }
		cl.stream, s.windows, ws.all = nil, slices.DeleteFunc(s.windows, isIt), slices.DeleteFunc(ws.all, isIt)
		ws.free += cl.len()
	}
}
