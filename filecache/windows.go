package filecache

import "slices"

const (
	// Windows may take one part in roomShare of a cache's size, and one window the
	// same part of that.
	roomShare = 4
	minRoom   = 1 << 20
	maxWindow = 4 << 20
	// maxHeld keeps idle windows from making the list long to search.
	maxHeld = 256
)

// windows are those that a cache holds back from its pool (rule 6). They are guarded
// by its lock.
type windows struct {
	held                []*flight // the oldest first
	room, free, largest int64     // in pages
	now                 uint64
}

func newWindows(bytes, pageSize int64) windows {
	room := max(bytes/roomShare, minRoom) / pageSize
	return windows{room: room, free: room, largest: min(max(min(room/roomShare, maxWindow/pageSize), 1), room)}
}

// grant returns how many of the wanted pages s may read ahead. Streams that run side
// by side get equal shares. One that has not been seen for a few of the windows of s
// has most likely stopped, and its own go to the pool if their room is needed.
func (ws *windows) grant(s *stream, wanted int64, after *errands) int64 {
	since := s.asked[0]
	s.asked = [...]uint64{s.asked[1], s.asked[2], ws.now}
	idle := func(fl *flight) bool { return fl.landed && fl.heldFor.seen < since }
	shares := int64(2) // A stream has up to two windows at a time.
	for _, fl := range ws.held {
		if !idle(fl) {
			shares++
		}
	}
	wanted = min(wanted, ws.largest, max(ws.room/shares, 1))
	for ws.free < wanted || len(ws.held) >= maxHeld {
		i := slices.IndexFunc(ws.held, idle)
		if i < 0 {
			break
		}
		ws.release(ws.held[i], after)
	}
	return min(wanted, ws.free)
}

func (ws *windows) hold(fl *flight, s *stream) {
	fl.window, fl.heldFor = true, s
	ws.held = append(ws.held, fl)
	ws.free -= fl.len()
}

// release lets fl go to the pool, if it is held. That is an errand if it has landed.
// Otherwise it will settle itself, and after may be nil.
func (ws *windows) release(fl *flight, after *errands) {
	if fl.heldFor == nil {
		return
	}
	fl.heldFor = nil
	i := slices.Index(ws.held, fl)
	ws.held = slices.Delete(ws.held, i, i+1)
	ws.free += fl.len()
	if fl.landed {
		after.settle = append(after.settle, fl)
	}
}
