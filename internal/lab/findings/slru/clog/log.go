package clog

import (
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

	groups, grouped, otherPage atomic.Int64
}

// New starts a log in an empty cache, which stays the caller's to close.
func New(cache *slrucore.Cache) *Log { return &Log{cache: cache, next: FirstXID} }

// Begin gives out the next number, whose status is InProgress.
func (l *Log) Begin() (XID, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	x := l.next
	// The page is made before any of its numbers is out, or zeroing it could wipe
	// a commit.
	if x.startsPage() {
		if err := l.cache.Zero(x.Page()); err != nil {
			return 0, err
		}
	}
	l.next++
	return x, nil
}

// Status returns the status of a transaction that has begun.
func (l *Log) Status(x XID) (s Status, err error) {
	err = l.cache.View(x.Page(), func(page []byte) { s = x.statusIn(page) })
	return s, err
}

// Set records the status of a transaction that has begun.
func (l *Log) Set(x XID, s Status) error {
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
	return cursor.Update(u.xid.Page(), func(page []byte) { u.xid.setIn(page, u.status) })
}

// Stats counts what a log has done.
type Stats struct {
	Begun, Groups int64
	// Grouped counts the updates that went through a group, and OtherPage those of
	// them that were not on their leader's page.
	Grouped, OtherPage int64
}

// Stats returns the counts so far.
func (l *Log) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Stats{int64(l.next - FirstXID), l.groups.Load(), l.grouped.Load(), l.otherPage.Load()}
}
