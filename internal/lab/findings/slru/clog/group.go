package clog

import "sync"

// A member is an update waiting in a group. From joining until done it belongs
// to the leader.
type member struct {
	update
	earlier *member // nil for the leader
	err     error
	done    sync.WaitGroup
}

// setInGroup returns once u has been applied, by this goroutine or another.
func (l *Log) setInGroup(u update) error {
	m := &member{update: u}
	m.done.Add(1)
	if l.join(m) {
		l.lead(m)
	}
	m.done.Wait()
	return m.err
}

// join adds m to the group that is forming, and reports whether m leads it.
func (l *Log) join(m *member) (leads bool) {
	for {
		earlier := l.waiting.Load()
		m.earlier = earlier
		if l.waiting.CompareAndSwap(earlier, m) {
			return earlier == nil
		}
	}
}

func (l *Log) lead(leader *member) {
	cursor := l.cache.Cursor()
	// The group grows for as long as this waits. Whoever comes after the swap
	// leads the next one.
	cursor.Lock(leader.xid.Page())
	group := l.waiting.Swap(nil)

	// Those on the leader's page go first, while its lock is in hand.
	var elsewhere []*member
	var size int64
	for m := group; m != nil; m = m.earlier {
		size++
		if m.xid.Page() == leader.xid.Page() {
			m.err = m.apply(&cursor)
		} else {
			elsewhere = append(elsewhere, m)
		}
	}
	for _, m := range elsewhere {
		m.err = m.apply(&cursor)
	}
	cursor.Release()
	l.groups.Add(1)
	l.grouped.Add(size)
	l.otherPage.Add(int64(len(elsewhere)))

	// Waking is slow, so it is done with no lock held.
	for m := group; m != nil; m = m.earlier {
		m.done.Done()
	}
}
