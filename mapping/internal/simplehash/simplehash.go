// Package simplehash is the table behind packages robinhood and relnode, whose
// rules the first one's doc states. The caller hashes, and makes the first probe
// of a lookup itself, so that each strategy has its hash compiled in as C's
// simplehash.h does.
package simplehash

import (
	"cmp"
	"math/bits"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// The limits of early growth.
const (
	maxDistance  = 25
	maxShift     = 150
	minEarlyFill = 0.1
)

// shortRun is the steps that a miss takes before it also looks at its neighbours'
// homes. Most have met an empty bucket by then, and the further branch would make a
// miss in a large table half as slow again.
const shortRun = 8

// A Table is an open-addressed table that grows.
type Table[K comparable] struct {
	// Buckets has a power of two of them. Callers only read it.
	Buckets []Bucket[K]
	entries int
	// threshold is the number of entries at which the next insert doubles.
	threshold int
	fill      float64
	fillOnly  bool
	cursor    common.Cursor
}

// A Bucket holds its key. The simplehash thread found small buckets faster, with
// the key behind a pointer, but its caller went on to follow that pointer anyway.
// Ours wants only the slot, so a key kept apart is a second cache miss in every
// hit. Small buckets do win on misses, and a little on churn, but hits are most of
// a pool's work. BenchmarkKeyPlacement in package robinhood weighs the two.
type Bucket[K comparable] struct {
	Hash uint32
	// Tenant is one more than the slot, so that zeroed memory is empty.
	Tenant mapping.Slot
	Key    K
}

// New returns an empty table, or an error in the name of the strategy. A fill of
// zero means 0.9, and fillOnly switches early growth off.
func New[K comparable](strategy string, capacity int, fill float64, fillOnly bool) (Table[K], error) {
	entries, err := common.Presize(strategy, capacity)
	if err = cmp.Or(err, common.CheckRange(strategy, "FillFactor", fill, 0.1, 0.98)); err != nil {
		return Table[K]{}, err
	}
	t := Table[K]{fill: cmp.Or(fill, 0.9), fillOnly: fillOnly}
	buckets := min(max(2, int(float64(entries)/t.fill)), 2*common.MaxPresize)
	buckets = 1 << bits.Len(uint(buckets-1))
	if err := common.CheckHint(strategy, capacity, common.ArrayBytes[Bucket[K]](buckets)); err != nil {
		return Table[K]{}, err
	}
	t.allocate(buckets)
	return t, nil
}

func (t *Table[K]) allocate(size int) {
	t.Buckets = hugepage.Make[Bucket[K]](size)
	t.threshold = int(float64(size) * t.fill) // Below size, since the fill is below 1.
}

func (t *Table[K]) mask() uint32 { return uint32(len(t.Buckets) - 1) }

// distance returns how far from its home the entry in bucket i lies.
func (t *Table[K]) distance(i uint32) uint32 { return (i - t.Buckets[i].Hash) & t.mask() }

// Find returns the key's bucket and its tenant, or else a tenant of zero. It skips
// the given number of buckets, which are known not to hold the key. Entries lie in
// the order of their homes, so it stops at one whose home is later.
func (t *Table[K]) Find(k K, hash, skip uint32) (uint32, mapping.Slot) {
	mask := uint32(len(t.Buckets) - 1)
	for i := (hash + skip) & mask; ; i = (i + 1) & mask {
		b := &t.Buckets[i]
		if b.Hash == hash && b.Key == k {
			return i, b.Tenant
		}
		if b.Tenant == 0 || (i-hash)&mask > shortRun && (i-b.Hash)&mask < (i-hash)&mask {
			return i, 0
		}
	}
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (t *Table[K]) Insert(k K, hash uint32, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	for ; ; t.grow() {
		if t.entries >= t.threshold {
			continue
		}
		i, found, ok := t.probe(k, hash)
		if found {
			return t.Buckets[i].Tenant - 1, mapping.Exists
		}
		if ok && t.vacate(i) {
			t.Buckets[i] = Bucket[K]{hash, slot + 1, k}
			t.entries++
			return slot, mapping.Inserted
		}
	}
}

// probe returns the key's bucket, or else the one that it should take. That is
// not ok if it lies so far from home that the table should grow.
func (t *Table[K]) probe(k K, hash uint32) (i uint32, found, ok bool) {
	i = hash & t.mask()
	for distance := uint32(0); ; {
		switch b := &t.Buckets[i]; {
		case b.Tenant == 0:
			return i, false, true
		case b.Hash == hash && b.Key == k:
			return i, true, true
		case distance > t.distance(i):
			return i, false, true
		}
		i = (i + 1) & t.mask()
		if distance++; distance > maxDistance && t.mayGrowEarly() {
			return i, false, false
		}
	}
}

// vacate shifts the run that starts at bucket i forward by one. It reports false,
// and does nothing, if the run is so long that the table should grow.
func (t *Table[K]) vacate(i uint32) bool {
	end := i
	for followers := 0; t.Buckets[end].Tenant != 0; followers++ {
		if followers > maxShift && t.mayGrowEarly() {
			return false
		}
		end = (end + 1) & t.mask()
	}
	for end != i {
		before := (end - 1) & t.mask()
		t.Buckets[end], end = t.Buckets[before], before
	}
	return true
}

func (t *Table[K]) mayGrowEarly() bool {
	return !t.fillOnly && float64(t.entries)/float64(len(t.Buckets)) >= minEarlyFill
}

// grow doubles the table. Starting where no run is cut in two, it meets entries
// in the order of their homes, so plain linear probing keeps them in that order.
func (t *Table[K]) grow() {
	old := t.Buckets
	t.allocate(2 * len(old))
	start := 0
	for old[start].Tenant != 0 && int(old[start].Hash&t.mask()) != start {
		start++
	}
	for n := range old {
		b := &old[(start+n)&(len(old)-1)]
		if b.Tenant == 0 {
			continue
		}
		i := b.Hash & t.mask()
		for t.Buckets[i].Tenant != 0 {
			i = (i + 1) & t.mask()
		}
		t.Buckets[i] = *b
	}
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (t *Table[K]) Delete(k K, hash uint32) (mapping.Slot, bool) {
	i, tenant := t.Find(k, hash, 0)
	if tenant == 0 {
		return mapping.NoSlot, false
	}
	t.entries--
	for {
		next := (i + 1) & t.mask()
		if t.Buckets[next].Tenant == 0 || t.distance(next) == 0 {
			t.Buckets[i].Tenant = 0
			return tenant - 1, true
		}
		t.Buckets[i], i = t.Buckets[next], next
	}
}

// Len returns the number of entries.
func (t *Table[K]) Len() int { return t.entries }
