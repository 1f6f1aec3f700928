package wal

import "fmt"

// An Appender adds records to a log. It remembers which insertion lock was free
// last time, so each goroutine needs its own.
type Appender struct {
	log   *Log
	lock  int
	stats Stats
	_     linePad
}

// Stats counts one appender's work.
type Stats struct {
	Appends int64
	// LockWaits counts the appends that found no insertion lock free, and
	// ReserveWaits those that waited for another appender while reserving.
	LockWaits, ReserveWaits int64
}

// NewAppender returns an appender that starts at the next lock in turn.
func (l *Log) NewAppender() *Appender {
	return &Appender{log: l, lock: int((l.appenders.Add(1) - 1) % uint32(len(l.insertions.locks)))}
}

// Stats returns the counts so far.
func (a *Appender) Stats() Stats { return a.stats }

// Append adds a record and returns its end: the position to pass to
// [Log.Flush], and to stamp on a page that the record changes. It allocates
// nothing and does not keep the payload, which may be larger than the ring.
func (a *Appender) Append(payload []byte) (Position, error) {
	if len(payload) > MaxPayload {
		return 0, fmt.Errorf("wal: a payload of %d bytes is too large; the most is %d", len(payload), MaxPayload)
	}
	hash := hashPayload(payload)
	lock := a.acquire()
	defer lock.Unlock()
	if err := a.log.err(); err != nil {
		return 0, err
	}
	s := a.reserve(lock, uint32(HeaderSize+len(payload)))
	if err := a.log.insert(lock, s, hash, payload); err != nil {
		return 0, err
	}
	return s.end, nil
}

// acquire takes an insertion lock. An appender moves on from a lock that it
// finds taken, so that appenders spread out until each has its own.
func (a *Appender) acquire() *insertionLock {
	locks := a.log.insertions.locks
	for attempt := 0; ; attempt++ {
		lock := &locks[a.lock]
		if lock.TryLock() {
			return lock
		}
		a.lock = (a.lock + 1) % len(locks)
		if attempt == a.log.extraAttempts {
			a.stats.LockWaits++
			lock.Lock()
			return lock
		}
	}
}

// reserve takes space for a record, and shows on the lock that it is unfinished.
func (a *Appender) reserve(lock *insertionLock, size uint32) span {
	lock.progress.store(lock.floor)
	s, waited := a.log.space.reserve(size)
	a.log.insertions.show(lock, s.start)
	lock.floor = s.end
	lock.appends++
	a.stats.Appends++
	if waited {
		a.stats.ReserveWaits++
	}
	return s
}

// insert copies a record into its space, and shows that it has finished. On an
// error or a panic it leaves a hole, but the log has failed and will write no more.
func (l *Log) insert(lock *insertionLock, s span, hash uint64, payload []byte) error {
	if room := l.ring.from(s.start); int(s.end-s.start) <= len(room) && l.hasRoom(s.end) {
		(*header)(room).fill(s, hash)
		copy(room[HeaderSize:], payload)
		l.insertions.show(lock, idle)
		return nil
	}
	defer l.insertions.show(lock, idle)
	var h header
	h.fill(s, hash)
	if err := l.copyByBuffer(lock, s.start, h[:]); err != nil {
		return err
	}
	return l.copyByBuffer(lock, s.start+HeaderSize, payload)
}

// copyByBuffer copies bytes that may wrap round the ring, or need room in it.
func (l *Log) copyByBuffer(lock *insertionLock, at Position, b []byte) error {
	for len(b) > 0 {
		end := l.ring.bufferEnd(at)
		if !l.hasRoom(end) {
			// The buffer's last lap ends at or below at, so once that is shown
			// this waits only for others, and only for those further behind.
			l.insertions.show(lock, at)
			lastLap := end - l.ring.size()
			l.insertions.await(lastLap, l.space)
			if err := l.write(lastLap); err != nil {
				return err
			}
		}
		n := copy(l.ring.from(at)[:end-at], b)
		at, b = at+Position(n), b[n:]
	}
	return nil
}

// hasRoom reports whether the ring can take bytes up to end without losing any
// that are unwritten.
func (l *Log) hasRoom(end Position) bool { return end <= l.written.load()+l.ring.size() }

// A ring holds the newest bytes of the log, each at its position modulo the
// ring's size. That and the size of a buffer are powers of two.
type ring struct {
	bytes      []byte
	bufferSize Position
}

func (r *ring) size() Position { return Position(len(r.bytes)) }

// from returns the ring from the place of p to where it wraps.
func (r *ring) from(p Position) []byte { return r.bytes[p&(r.size()-1):] }

// bufferEnd returns the position at which the buffer that holds p ends.
func (r *ring) bufferEnd(p Position) Position { return p&^(r.bufferSize-1) + r.bufferSize }
