package clog

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/slrucore"
)

// A Log records the status of transactions.
type Log struct {
	cache *slrucore.Cache
	// waiting is the newest member of the group that is forming.
	waiting atomic.Pointer[member]

	mu   sync.Mutex
	next XID
	// begun says that a number has been given out since Open.
	begun bool
}

// Open opens the log in config.Dir, and sets config.Precedes itself. Next is
// the first number that has not been given out: [FirstXID] for a new log.
func Open(config slrucore.Config, next XID) (*Log, error) {
	if err := next.check(); err != nil {
		return nil, err
	}
	config.Precedes = precedes
	cache, err := slrucore.Open(config)
	if err != nil {
		return nil, err
	}
	cache.SetLatest(next.Page())
	return &Log{cache: cache, next: next}, nil
}

func (x XID) check() error {
	if x < FirstXID {
		return fmt.Errorf("clog: transaction %d is reserved; numbers start at %d", x, FirstXID)
	}
	return nil
}

// Begin gives out the next number, whose status is InProgress.
func (l *Log) Begin() (XID, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	x := l.next
	var err error
	switch {
	case x.startsPage():
		// The page is made before any of its numbers is out, or zeroing it could
		// wipe a commit.
		err = l.cache.Zero(x.Page())
	case !l.begun:
		// Before a crash the page may have got further than the caller's own log.
		err = l.cache.Update(x.Page(), x.clearOnwardIn)
	}
	if err != nil {
		return 0, err
	}
	l.next, l.begun = x.next(), true
	return x, nil
}

// Status returns the status of a transaction that has begun.
func (l *Log) Status(x XID) (Status, error) {
	if err := x.check(); err != nil {
		return 0, err
	}
	var s Status
	err := l.cache.View(x.Page(), func(page []byte) { s = x.statusIn(page) })
	return s, err
}

// Set records the status of a transaction that has begun. Committed and Aborted
// are final: either may be set again, as a replay does, but not changed.
func (l *Log) Set(x XID, s Status) error {
	if err := x.check(); err != nil {
		return err
	}
	if s == InProgress || s > SubCommitted {
		return fmt.Errorf("clog: transaction %d cannot become %v; it may become %v, %v or %v",
			x, s, Committed, Aborted, SubCommitted)
	}
	cursor := l.cache.Cursor()
	if !cursor.TryLock(x.Page()) {
		return l.setInGroup(update{x, s})
	}
	defer cursor.Release()
	return update{x, s}.apply(&cursor)
}

type update struct {
	xid    XID
	status Status
}

func (u update) apply(cursor *slrucore.Cursor) error {
	var conflict error
	err := cursor.Update(u.xid.Page(), func(page []byte) {
		if old := u.xid.statusIn(page); old.final() && old != u.status {
			conflict = fmt.Errorf("clog: transaction %d is %v, and cannot become %v", u.xid, old, u.status)
			return
		}
		u.xid.setIn(page, u.status)
	})
	return cmp.Or(err, conflict)
}

// Truncate removes the segments that hold only transactions before oldest,
// which must have begun.
func (l *Log) Truncate(oldest XID) error {
	if err := oldest.check(); err != nil {
		return err
	}
	return l.cache.Truncate(oldest.Page())
}

// Flush makes every status set so far durable.
func (l *Log) Flush() error { return l.cache.Flush() }

// Close flushes and closes the log.
func (l *Log) Close() error { return l.cache.Close() }
