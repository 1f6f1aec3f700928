package optimistic

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Loads, in entries a bucket.
const (
	// restingLoad is that of a table that holds its Capacity, or has just grown.
	// Any number of buckets will do, so a table need not double, and stays at least
	// half full.
	restingLoad = 4.0
	// maxLoad is that at which a spill makes the table grow.
	maxLoad = 6.4
)

// A table is one generation of a map's arrays.
type table[K comparable] struct {
	headers []header[K]
	entries []uint64
	// retired is set when a writer starts to copy the table (O6).
	retired atomic.Bool
}

func newTable[K comparable](entries int) *table[K] {
	headers, words := lengths[K](entries)
	return &table[K]{headers: hugepage.Make[header[K]](headers), entries: hugepage.Make[uint64](words)}
}

// lengths returns those of the arrays of a table for so many entries.
func lengths[K comparable](entries int) (headers, words int) {
	headers = int(float64(entries)/restingLoad) + 1
	return headers, headers*ways*int(new(table[K]).width()) + spareWords
}

func (t *table[K]) buckets() uintptr { return uintptr(len(t.headers)) }

// crowded reports whether the table should grow, given its number of entries.
func (t *table[K]) crowded(entries int) bool {
	return float64(entries) >= float64(len(t.headers))*maxLoad
}

// home scales the hash's high half to the number of buckets, with no division.
func (t *table[K]) home(h hash[K]) uintptr {
	return uintptr(uint64(h) >> 32 * uint64(len(t.headers)) >> 32)
}

func (t *table[K]) next(bucket uintptr) uintptr {
	if bucket++; bucket == t.buckets() {
		return 0
	}
	return bucket
}

// A place is where a search found its key, and the state that vouches for it.
type place struct {
	bucket, way uintptr
	state       uint64
}

// find returns the key's slot and place, or NoSlot (O3, O4). Lookup and
// lookupTogether repeat its first step, and leave all that is rare to it.
func (t *table[K]) find(w key.Words, h hash[K]) (mapping.Slot, place) {
	width, bucket := t.width(), t.home(h)
	// Spills may have set a bit in every bucket, so a search ends after one lap.
search:
	for left := t.buckets(); left > 0; {
		b := t.headerAt(bucket)
		state := b.loadState()
		for m := b.matching(h.mark()); m != 0; m = m.rest() {
			pause[K](afterMarks)
			e := t.entryAt(bucket, m.first(), width)
			if e.differs(w, width) != 0 {
				continue
			}
			pause[K](midEntry)
			if slot, same := e.finish(w, width); same {
				if b.loadState() != state {
					continue search // A writer came between: read this bucket again.
				}
				return slot, place{bucket, m.first(), state}
			}
		}
		if !h.mayHaveSpilled(state) {
			break
		}
		bucket, left = t.next(bucket), left-1
	}
	return mapping.NoSlot, place{}
}

// add puts in a key that is absent, in a table that has an empty way and that
// no other goroutine can see.
func (t *table[K]) add(w key.Words, h hash[K], slot mapping.Slot) {
	width := t.width()
	for bucket := t.home(h); ; bucket = t.next(bucket) {
		b := t.headerAt(bucket)
		if free := b.empty(); free != 0 {
			e := t.entryAt(bucket, free.first(), width)
			e.fill(w, lastLane(w, width), slot, width)
			b.marks = b.withMark(free.first(), h.mark())
			return
		}
		b.state = h.withSpill(b.state)
	}
}
