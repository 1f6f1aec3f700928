package optimistic

import (
	"math/bits"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/ordered"
)

// This file changes a table, for a writer that has the locks which O5 asks for.

// room returns the first bucket from home that has an empty way, if there is one.
func (t *table[K]) room(home uintptr) (bucket uintptr, ok bool) {
	for bucket = home; t.headerAt(bucket).loadControl().empty() == 0; {
		if bucket = t.next(bucket); bucket == home {
			return 0, false
		}
	}
	return bucket, true
}

// add puts a key that is absent in a bucket that has room. It does not count it.
func (t *table[K]) add(bucket uintptr, e *entry[K], h hash[K]) {
	if bucket != t.home(h) {
		t.updatePath(h, bucket, h.withSpill)
		pause[K](afterPath)
	}
	width, b := t.width(), t.headerAt(bucket)
	c := b.loadControl()
	ordered.Publish(&t.entryAt(bucket, c.empty(), width)[0], e[:width], &b.control, c.with(c.empty(), h)) // O1
}

// remove takes an entry out, and counts that.
func (t *table[K]) remove(at place[K], h hash[K]) {
	b := t.headerAt(at.bucket)
	ordered.Store64(&b.control, b.loadControl().without(at.way)) // O1
	pause[K](beforeVersion)
	ordered.Store64(&b.state, b.loadState()+oneVersion) // O2
	t.stripeOf(at.bucket).add(-1)
	if at.bucket != t.home(h) {
		t.updatePath(h, at.bucket, h.withoutSpill)
	}
}

// updatePath changes the state of each bucket that an entry spills past on its
// way to the given one (O4).
func (t *table[K]) updatePath(h hash[K], end uintptr, change func(state uint64) uint64) {
	set := 0
	for bucket := t.home(h); bucket != end; bucket = t.next(bucket) {
		b := t.headerAt(bucket)
		before := b.loadState()
		after := change(before)
		ordered.Store64(&b.state, after)
		set += bits.OnesCount64(after&filter) - bits.OnesCount64(before&filter)
	}
	if set != 0 {
		t.filterBitsSet.Add(int64(set))
	}
}

// insertAlone is Insert for a writer that has the whole map to itself.
func (c *core[K]) insertAlone(w key.Words, h hash[K], slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	t := c.resize(h)
	if mapped, _ := t.find(w, h); mapped != mapping.NoSlot {
		return mapped, mapping.Exists
	}
	bucket, _ := t.room(t.home(h)) // resize leaves room.
	t.add(bucket, newEntry[K](w, slot), h)
	t.stripeOf(bucket).add(1)
	c.countInMove(1)
	return slot, mapping.Inserted
}

// deleteAlone is Delete for a writer that has the whole map to itself.
func (c *core[K]) deleteAlone(w key.Words, h hash[K]) (mapping.Slot, bool) {
	t := c.resize(h)
	slot, at := t.find(w, h)
	if slot == mapping.NoSlot {
		return slot, false
	}
	t.remove(at, h)
	c.countInMove(-1)
	return slot, true
}
