package wal

import "github.com/bufmap/bufmap/internal/lwlock"

// A reserver hands out the log's space, with no gap and no overlap.
type reserver interface {
	// reserve takes the next size bytes, and reports whether it had to wait for
	// another appender.
	reserve(size uint32) (s span, waited bool)
	// reserved returns the end of all the space taken so far.
	reserved() Position
}

func newReserver(c Config, t Tail) reserver {
	switch c.Reservation {
	case LockFree:
		return newLinkReserver(newLinkTable(c.Links, 4), t)
	case LockFreeWide:
		return newLinkReserver(newLinkTable(c.Links, 8), t)
	default:
		return &spinReserver{last: t.Last, end: t.End}
	}
}

// A linePad keeps the fields on its two sides off each other's cache line.
type linePad [lwlock.CacheLine]byte

// A spinReserver needs its lock only because two words must change together.
type spinReserver struct {
	_         linePad
	lock      lwlock.Spin
	last, end Position
	_         linePad
}

func (r *spinReserver) reserve(size uint32) (s span, waited bool) {
	if waited = !r.lock.TryLock(); waited {
		r.lock.Lock()
	}
	s = r.advance(size)
	r.lock.Unlock()
	return s, waited
}

// advance moves the end. Its caller holds the lock.
func (r *spinReserver) advance(size uint32) span {
	s := span{prev: r.last, start: r.end, end: r.end + Position(size)}
	r.last, r.end = s.start, s.end
	return s
}

func (r *spinReserver) reserved() Position {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.end
}
