package pgtables

import (
	"math/bits"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// RelationData is what follows the key in PostgreSQL's 112-byte SMgrRelationData.
type RelationData struct {
	Slot mapping.Slot
	_    [92]byte
}

type relation struct {
	key  mapping.RelFileBackend
	data RelationData
}

type bucket struct {
	hash  uint32
	inUse bool
	*relation
}

// A Simplehash is the patch's table of open relations. It places its entries and
// grows by the rules that package robinhood states. The caller hashes, since C
// compiles a table for each hash and Go cannot.
type Simplehash struct {
	buckets []bucket
	mask    uint32
	entries int
}

const fillFactor = 0.9

// NewSimplehash returns a table with room for capacity entries.
func NewSimplehash(capacity int) *Simplehash {
	size := 1 << bits.Len(uint(max(2, int(float64(capacity)/fillFactor))-1))
	return &Simplehash{buckets: make([]bucket, size), mask: uint32(size - 1)}
}

// Find returns the key's data, or nil.
func (t *Simplehash) Find(key *mapping.RelFileBackend, hash uint32) *RelationData {
	for i := hash; ; i++ {
		b := &t.buckets[i&t.mask]
		if !b.inUse {
			return nil
		}
		if b.hash == hash && b.key == *key {
			return &b.data
		}
	}
}

// Enter returns the key's data, which is zero if the key is new.
func (t *Simplehash) Enter(key *mapping.RelFileBackend, hash uint32) *RelationData {
	if data := t.Find(key, hash); data != nil {
		return data
	}
	b := bucket{hash, true, &relation{key: *key}}
	for !t.place(b) {
		t.double()
	}
	t.entries++
	return &b.data
}

func (t *Simplehash) at(i uint32) *bucket { return &t.buckets[i&t.mask] }

// chain is the distance of bucket i from its entry's home.
func (t *Simplehash) chain(i uint32) uint32 { return (i - t.at(i).hash) & t.mask }

// place puts a new entry in its run, unless the table must grow first.
func (t *Simplehash) place(b bucket) bool {
	const longestChain, longestShift, sparse = 25, 150, 0.1
	size := float64(len(t.buckets))
	if t.entries >= int(size*fillFactor) {
		return false
	}
	seat := b.hash
	for t.at(seat).inUse && seat-b.hash <= t.chain(seat) {
		seat++
	}
	gap := seat
	for t.at(gap).inUse {
		gap++
	}
	if (seat-b.hash > longestChain || gap-seat > longestShift+1) && float64(t.entries)/size >= sparse {
		return false
	}
	for ; gap != seat; gap-- {
		*t.at(gap) = *t.at(gap - 1)
	}
	*t.at(seat) = b
	return true
}

// double moves the entries run by run, which keeps each run in order.
func (t *Simplehash) double() {
	old := t.buckets
	t.buckets, t.mask = make([]bucket, 2*len(old)), 2*t.mask+1
	gap := slices.IndexFunc(old, func(b bucket) bool { return !b.inUse })
	for _, b := range slices.Concat(old[gap:], old[:gap]) {
		if b.inUse {
			seat := b.hash
			for t.at(seat).inUse {
				seat++
			}
			*t.at(seat) = b
		}
	}
}

// Stats gives the table's size and chains.
func (t *Simplehash) Stats() mapping.Stats {
	s := mapping.Stats{Size: int64(len(t.buckets)), Members: int64(t.entries)}
	for i := range t.mask + 1 {
		if chain := int64(t.chain(i)); t.at(i).inUse {
			s.TotalChain, s.MaxChain = s.TotalChain+chain, max(s.MaxChain, chain)
		}
	}
	return s
}
