package slrucore

import (
	"cmp"
	"fmt"
	"slices"
)

// A truncation holds back the I/O of doomed pages (rule 5). Hits on them go on:
// to every caller it seems to happen at the moment that it ends.
type truncation struct {
	cutoff int64
	done   chan struct{}
}

// wholeBefore reports whether all of a segment precedes cutoff. Both ends are
// asked, because in a circular order the segment half a circle ahead has a last
// page that seems to precede the cutoff and a first page that is live.
func (c *Cache) wholeBefore(segment, cutoff int64) bool {
	first := firstPage(segment)
	return c.precedes(first, cutoff) && c.precedes(first+SegmentPages-1, cutoff)
}

// waitedForTruncation waits, with b's latch let go, if page is doomed.
func (c *Cache) waitedForTruncation(b *bankState, page int64) bool {
	t := c.fence.Load()
	if t == nil || !c.wholeBefore(segmentOf(page), t.cutoff) {
		return false
	}
	b.latch.without(func() { <-t.done })
	return true
}

// Truncate removes the segments that lie wholly before cutoff.
func (c *Cache) Truncate(cutoff int64) error {
	c.maintenance.Lock()
	defer c.maintenance.Unlock()
	if err := cmp.Or(c.writable(), c.files.check("cutoff", cutoff)); err != nil {
		return err
	}
	if err := c.truncate(cutoff); err != nil {
		return err
	}
	// A file that came back after a crash would hold stale pages for whoever
	// reaches its numbers again.
	return c.files.sync()
}

func (c *Cache) truncate(cutoff int64) error {
	t := &truncation{cutoff, make(chan struct{})}
	c.fence.Store(t)
	defer close(t.done)
	defer c.fence.Store(nil)

	doomed := func(page int64) bool { return c.wholeBefore(segmentOf(page), cutoff) }
	c.drain(doomed)
	// Only now is every Zero that missed the fence over, and every file made.
	if latest := c.latest.Load(); latest >= 0 && c.precedes(latest, cutoff) {
		return fmt.Errorf("%w: the latest is %d and the cutoff %d; nothing was removed", ErrCutsLatest, latest, cutoff)
	}
	segments, err := c.files.list()
	if err != nil {
		return err
	}
	segments = slices.DeleteFunc(segments, func(s int64) bool { return !c.wholeBefore(s, cutoff) })
	// The oldest go first, so that an interruption leaves no gap in the log.
	slices.SortFunc(segments, c.compareSegments)
	left, err := c.files.remove(segments)

	// A page whose file is left keeps its changes, or a read would undo them.
	slices.Sort(left)
	c.discardAll(func(page int64) bool {
		_, hasFile := slices.BinarySearch(left, segmentOf(page))
		return !hasFile && doomed(page)
	})
	return err
}

func (c *Cache) compareSegments(a, b int64) int {
	switch {
	case c.precedes(firstPage(a), firstPage(b)):
		return -1
	case c.precedes(firstPage(b), firstPage(a)):
		return 1
	}
	return 0
}

func (c *Cache) discardAll(chosen func(page int64) bool) {
	c.eachBank(func(b *bankState) {
		for way := range b.slots {
			if page := c.pageAt(b, way); page != noPage && chosen(page) {
				c.discard(b, way)
			}
		}
	})
}
