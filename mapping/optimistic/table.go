package optimistic

import (
	"math/bits"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Loads, in entries a bucket.
const (
	// hintedLoad is that of a table holding its Capacity.
	hintedLoad = 4.0
	// maxLoad is that at which a spill makes the table grow.
	maxLoad = 6.4
	// grownLoad is that of a table that has just grown. Any number of buckets
	// will do, so the table need not double, and stays at least half full.
	grownLoad = 4.0
)

// A table is one generation of a map's arrays.
type table struct {
	headers []header
	entries []uint64
	// retired is set when a writer starts to copy the table (O6).
	retired atomic.Bool
}

func newTable(entries int, load float64, width uintptr) *table {
	buckets := int(float64(entries)/load) + 1
	return &table{
		headers: hugepage.Make[header](buckets),
		entries: hugepage.Make[uint64](buckets*ways*int(width) + len(entry{})),
	}
}

func (t *table) buckets() uintptr { return uintptr(len(t.headers)) }

// crowded reports whether the table should grow, given its number of entries.
func (t *table) crowded(entries int) bool { return float64(entries) >= float64(len(t.headers))*maxLoad }

// home scales the hash to the number of buckets, with no division.
func (t *table) home(h hash) uintptr {
	bucket, _ := bits.Mul64(uint64(h), uint64(len(t.headers)))
	return uintptr(bucket)
}

func (t *table) next(bucket uintptr) uintptr {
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

// find returns the key's slot and place, or NoSlot (O3, O4). K only gives the
// width of an entry.
func find[K comparable](t *table, w key.Words, h hash) (mapping.Slot, place) {
	var k K
	bucket := t.home(h)
	// Spills may have set a bit in every bucket, so a search ends after one lap.
	for left := t.buckets(); left > 0; {
		b := t.headerAt(bucket)
		state := atomic.LoadUint64(&b.state)
		m := matching(atomic.LoadUint64(&b.marks), h.mark())
		pause(afterMarks)
		for ; m != 0; m = m.rest() {
			e := t.entryAt(bucket, m.first(), widthOf(k))
			diff := e.differs(w, widthOf(k))
			pause(midEntry)
			if tail := e.tail(w, widthOf(k)); diff|tail>>32 == 0 {
				if atomic.LoadUint64(&b.state) == state {
					return mapping.Slot(tail), place{bucket, m.first(), state}
				}
				break
			}
		}
		switch {
		case m != 0: // A writer came between: read this bucket again.
		case state&h.filterBit() == 0:
			left = 0
		default:
			bucket, left = t.next(bucket), left-1
		}
	}
	return mapping.NoSlot, place{}
}

// add puts in a key that is absent, in a table that has an empty way and that
// no other goroutine can see.
func add[K comparable](t *table, w key.Words, h hash, slot mapping.Slot) {
	var k K
	for bucket := t.home(h); ; bucket = t.next(bucket) {
		b := t.headerAt(bucket)
		if free := empty(b.marks); free != 0 {
			t.entryAt(bucket, free.first(), widthOf(k)).fill(w, slot, widthOf(k))
			b.marks = withMark(b.marks, free.first(), h)
			return
		}
		b.state = withSpill(b.state, h)
	}
}
