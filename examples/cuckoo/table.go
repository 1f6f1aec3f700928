package main

import (
	"fmt"
	"iter"
	"math"
	"math/bits"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/lab"
	"github.com/bufmap/bufmap/mapping"
)

// A table is a bucketed cuckoo hash table of fixed size. A key lives in one of two
// buckets, so a lookup reads at most two. An insert that finds both full moves
// entries to their other buckets, and is refused if no short path leads to a free
// place. More ways in a bucket mean fewer refusals, and more keys to compare.
type table[K comparable] struct {
	hash          func(K) uint64
	entries       []entry[K] // bucket after bucket
	buckets, ways int
	used          int
}

// An entry is free if its slot is NoSlot.
type entry[K comparable] struct {
	key  K
	slot mapping.Slot
}

const (
	maxWays = 1024
	// maxSearch is the most buckets that an insert looks into.
	maxSearch = 64
)

func newTable[K comparable](s lab.Setup[K]) (_ mapping.Mapper[K], err error) {
	ways := s.Params["ways"]
	if ways < 1 || ways > maxWays || ways != math.Trunc(ways) {
		return nil, fmt.Errorf("ways is %v; it must be a whole number from 1 to %d", ways, maxWays)
	}
	t := &table[K]{hash: s.Hash, ways: int(ways)}
	if t.hash == nil {
		if t.hash, err = hashfn.Default[K](s.Seed); err != nil {
			return nil, err
		}
	}
	t.buckets = (s.Capacity + t.ways - 1) / t.ways
	t.entries = make([]entry[K], t.buckets*t.ways)
	for i := range t.entries {
		t.entries[i].slot = mapping.NoSlot
	}
	return t, nil
}

// homes returns where the key's two buckets start. They may be the same. Each odd
// factor carries the hash into the high bits, which a hash of 32 bits leaves zero.
func (t *table[K]) homes(key K) (first, second int) {
	hash := t.hash(key)
	a, _ := bits.Mul64(hash*0x9e3779b97f4a7c15, uint64(t.buckets))
	b, _ := bits.Mul64(hash*0xc2b2ae3d27d4eb4f, uint64(t.buckets))
	return int(a) * t.ways, int(b) * t.ways
}

// find returns the key's entry, or nil.
func (t *table[K]) find(key K) *entry[K] {
	first, second := t.homes(key)
	for _, start := range [...]int{first, second} {
		bucket := t.entries[start : start+t.ways]
		for i := range bucket {
			if e := &bucket[i]; e.key == key && e.slot != mapping.NoSlot {
				return e
			}
		}
	}
	return nil
}

// A hop is a bucket that the search has reached. Unless it is a home of the new key,
// the entry at from, in the bucket of the hop before, can move into it.
type hop struct{ start, from, before int }

const noHop = -1

// search looks breadth first for the nearest free place, so the path back from it
// passes no bucket twice. It returns the place and its hop, or noHop. It changes
// nothing, and so serves AppendConflicts too (rule 5).
func (t *table[K]) search(key K, hops *[maxSearch]hop) (free, last int) {
	first, second := t.homes(key)
	hops[0], hops[1] = hop{start: first, before: noHop}, hop{start: second, before: noHop}
	queue := hops[:2]
	for n := 0; n < len(queue); n++ {
		start, end := queue[n].start, queue[n].start+t.ways
		for i := start; i < end; i++ {
			if t.entries[i].slot == mapping.NoSlot {
				return i, n
			}
		}
		for i := start; i < end && len(queue) < maxSearch; i++ {
			a, b := t.homes(t.entries[i].key)
			queue = append(queue, hop{start: a + b - start, from: i, before: n})
		}
	}
	return 0, noHop
}

func (t *table[K]) Lookup(key K) (mapping.Slot, bool) {
	if e := t.find(key); e != nil {
		return e.slot, true
	}
	return mapping.NoSlot, false
}

func (t *table[K]) Insert(key K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	if slot == mapping.NoSlot {
		panic("cuckoo: Insert was given NoSlot")
	}
	if e := t.find(key); e != nil {
		return e.slot, mapping.Exists
	}
	var hops [maxSearch]hop
	free, last := t.search(key, &hops)
	if last == noHop {
		return mapping.NoSlot, mapping.Full
	}
	for h := hops[last]; h.before != noHop; h = hops[h.before] {
		t.entries[free], free = t.entries[h.from], h.from
	}
	t.entries[free] = entry[K]{key, slot}
	t.used++
	return slot, mapping.Inserted
}

func (t *table[K]) Delete(key K) (mapping.Slot, bool) {
	e := t.find(key)
	if e == nil {
		return mapping.NoSlot, false
	}
	slot := e.slot
	e.slot = mapping.NoSlot
	t.used--
	return slot, true
}

// AppendConflicts names the entries in both of a refused key's buckets (rule 3).
func (t *table[K]) AppendConflicts(dst []mapping.Slot, key K) []mapping.Slot {
	var hops [maxSearch]hop
	if _, last := t.search(key, &hops); last != noHop || t.find(key) != nil {
		return dst
	}
	first, second := t.homes(key)
	for way := range t.ways {
		dst = append(dst, t.entries[first+way].slot)
		if second != first {
			dst = append(dst, t.entries[second+way].slot)
		}
	}
	return dst
}

func (t *table[K]) Len() int { return t.used }

func (t *table[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for _, e := range t.entries {
			if e.slot != mapping.NoSlot && !yield(e.key, e.slot) {
				return
			}
		}
	}
}
