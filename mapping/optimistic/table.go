package optimistic

import (
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A table is an array of buckets. A map has one, and two during a move.
type table[K comparable] struct {
	arrays
	_ [64]byte // Keeps writes to the next field off the line that readers need.
	// filterBitsSet is the number of one bits in all the filters.
	filterBitsSet atomic.Int64
}

// arrays is the part of a table that never changes. It has no type parameter, so
// that assembly can name its fields.
type arrays struct {
	headers, entries []uint64
	stripes          unsafe.Pointer

	buckets     uintptr
	entryWidth  uintptr // as width returns
	stripeShift uintptr // A stripe has 1<<stripeShift buckets.
	// minPerStripe is the count below which a stripe is sparse. It is zero in a
	// table that may not shrink.
	minPerStripe uint64
}

// newTable returns an empty table with all its stripes locked.
func newTable[K comparable](buckets int, l limits) *table[K] {
	t := new(table[K])
	t.headers = hugepage.Make[uint64](2 * buckets)
	t.entries = hugepage.Uncleared(entryWords[K](buckets)) // Only a control byte leads to an entry (O1).
	t.buckets, t.entryWidth = uintptr(buckets), t.width()
	t.makeStripes(l.maxStripes)
	if buckets > l.minBuckets {
		t.minPerStripe = uint64(minLoad * float64(t.stripeBuckets()))
	}
	return t
}

// entryWords returns the length of the array of entries.
func entryWords[K comparable](buckets int) int {
	return buckets*ways*int((*table[K]).width(nil)) + spareWords
}

func (t *table[K]) bytes() int64 { return common.Bytes(t.headers) + common.Bytes(t.entries) }

// home scales the hash's position to the number of buckets, with no division. So
// any number will do, and homes keep their order from one table to the next.
func (t *table[K]) home(h hash[K]) uintptr {
	return uintptr(uint64(h) >> 32 * uint64(t.buckets) >> 32)
}

func (t *table[K]) next(bucket uintptr) uintptr {
	if bucket++; bucket == t.buckets {
		return 0
	}
	return bucket
}

// A place is where a search found its key.
type place[K comparable] struct {
	bucket uintptr
	way    waySet[K] // the first of these
}

// find returns the key's slot and place, or NoSlot (O3, O4). For speed, Lookup,
// Insert, Delete and the batches each repeat its first step, and leave all that
// is rare to it.
func (t *table[K]) find(w key.Words, h hash[K]) (mapping.Slot, place[K]) {
	width, bucket := t.width(), t.home(h)
	// Spills may have set a bit in every bucket, so a search ends after one lap.
search:
	for left := t.buckets; left > 0; {
		b := t.headerAt(bucket)
		state := b.loadState()
		for m := b.loadControl().matching(h); m != 0; m = m.rest() {
			pause[K](afterControl)
			e := t.entryAt(bucket, m, width)
			if e.differs(w, width) != 0 {
				continue
			}
			pause[K](midEntry)
			if slot, same := e.finish(w, width); same {
				if b.loadState() != state {
					continue search // A writer came between: read this bucket again.
				}
				return slot, place[K]{bucket, m}
			}
		}
		if !h.mayHaveSpilled(state) {
			break
		}
		bucket, left = t.next(bucket), left-1
	}
	return mapping.NoSlot, place[K]{}
}
