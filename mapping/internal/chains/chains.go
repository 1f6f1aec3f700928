// Package chains is the table under the chained and partitioned strategies:
// separate chaining, grown by linear hashing as PostgreSQL's dynahash is.
//
// The buckets are numbered from zero to a last one. A hash's bucket is its low
// bits under the high mask, or under the low mask, one bit shorter, if that
// bucket does not exist yet. Whenever entries outnumber buckets, one bucket is
// added, and takes its share from the one bucket that stood in for it. So no
// insert ever rehashes more than one chain, though one that outgrows an array
// copies it.
//
// Links are indexes, not pointers, so the garbage collector has nothing to
// follow. The caller hashes, and locks.
package chains

import (
	"iter"
	"math/bits"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A link is one more than the index of a node. Zero ends a chain.
type link uint32

// A node keeps its index for life. One on the free list has NoSlot.
type node[K comparable] struct {
	next link
	hash uint32
	key  K
	slot mapping.Slot
}

// A Table maps keys, with their hashes, to slots.
type Table[K comparable] struct {
	buckets  []link
	highMask uint32
	nodes    []node[K]
	free     link
	entries  int
	// slack is the number by which entries may outnumber buckets.
	slack  int
	cursor common.Cursor
}

// New returns a table with room for the given numbers of buckets and entries.
// Like dynahash, it rounds the buckets up to a power of two. It does not grow
// until the entries have outrun both numbers.
func New[K comparable](buckets, entries int) Table[K] {
	buckets = powerOfTwo(buckets)
	return Table[K]{
		buckets: hugepage.Make[link](buckets), highMask: uint32(buckets - 1),
		nodes: hugepage.Make[node[K]](entries)[:0], slack: max(0, entries-buckets),
	}
}

// Arrays returns the bytes of each array that [New] would allocate.
func Arrays[K comparable](buckets, entries int) []uint64 {
	return []uint64{common.ArrayBytes[link](powerOfTwo(buckets)), common.ArrayBytes[node[K]](entries)}
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(max(1, atLeast)-1)) }

func (t *Table[K]) bucket(hash uint32) *link {
	i := hash & t.highMask
	if int(i) >= len(t.buckets) {
		i &= t.highMask >> 1
	}
	return &t.buckets[i]
}

// find returns the link that leads to the key's node, or that ends its chain.
func (t *Table[K]) find(k K, hash uint32) *link {
	l := t.bucket(hash)
	for *l != 0 {
		n := &t.nodes[*l-1]
		if n.hash == hash && n.key == k {
			break
		}
		l = &n.next
	}
	return l
}

// Lookup returns the key's slot, or NoSlot and false.
func (t *Table[K]) Lookup(k K, hash uint32) (mapping.Slot, bool) {
	if l := *t.find(k, hash); l != 0 {
		return t.nodes[l-1].slot, true
	}
	return mapping.NoSlot, false
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped.
func (t *Table[K]) Insert(k K, hash uint32, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	l := t.find(k, hash)
	if *l != 0 {
		return t.nodes[*l-1].slot, mapping.Exists
	}
	if n := (node[K]{hash: hash, key: k, slot: slot}); t.free != 0 {
		*l, t.free = t.free, t.nodes[t.free-1].next
		t.nodes[*l-1] = n
	} else {
		*l = link(len(t.nodes) + 1) // First, since l may point into nodes that append moves.
		t.nodes = append(t.nodes, n)
	}
	if t.entries++; t.entries > len(t.buckets)+t.slack {
		t.split()
	}
	return slot, mapping.Inserted
}

// split adds a bucket, and deals out the chain that had its keys until now.
func (t *Table[K]) split() {
	added := uint32(len(t.buckets))
	if added > t.highMask {
		t.highMask = t.highMask<<1 | 1
	}
	t.buckets = append(t.buckets, 0)
	stay, move := &t.buckets[added&(t.highMask>>1)], &t.buckets[added]
	for l := *stay; l != 0; {
		n := &t.nodes[l-1]
		if n.hash&t.highMask == added {
			*move, move = l, &n.next
		} else {
			*stay, stay = l, &n.next
		}
		l = n.next
	}
	*stay, *move = 0, 0
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (t *Table[K]) Delete(k K, hash uint32) (mapping.Slot, bool) {
	l := t.find(k, hash)
	if *l == 0 {
		return mapping.NoSlot, false
	}
	n := &t.nodes[*l-1]
	slot := n.slot
	*l, n.next, t.free = n.next, t.free, *l
	n.slot = mapping.NoSlot
	t.entries--
	return slot, true
}

// Len returns the number of entries.
func (t *Table[K]) Len() int { return t.entries }

// All yields every entry. It walks the nodes by index, so the table may change
// in any way between one entry and the next.
func (t *Table[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for i := range t.cursor.Lap(len(t.nodes)) {
			if n := t.nodes[i]; n.slot != mapping.NoSlot && !yield(n.key, n.slot) {
				return
			}
		}
	}
}

// AddStats adds the table's figures to s.
func (t *Table[K]) AddStats(s *mapping.Stats) {
	s.Size += int64(len(t.buckets))
	s.Bytes += common.Bytes(t.buckets) + common.Bytes(t.nodes)
	for _, l := range t.buckets {
		length := 0
		for ; l != 0; l = t.nodes[l-1].next {
			common.CountChain(s, length)
			length++
		}
		common.CountHome(s, length)
	}
}
