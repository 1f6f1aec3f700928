package simplehash

import (
	"iter"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// neighbours is the number of homes in a row that All takes between two strides.
const neighbours = 8

// All yields every entry, in no set order.
//
// It takes the entries by their homes, which no shift changes (rule 4). It strides
// through the homes, a few neighbours at a time: in the order of their hashes,
// keys that were copied to a smaller table would pile up in it.
func (t *Table[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		// The walk stays in this array even if the table outgrows it: a key that
		// stays put is here, and here once.
		buckets := t.Buckets
		mask, stride := uint32(len(buckets)-1), strideFor(len(buckets)/neighbours)
		copies := make([]Bucket[K], 0, 16)
		for i := range t.cursor.Lap(len(buckets)) {
			home := (uint32(i)/neighbours*stride*neighbours + uint32(i)%neighbours) & mask
			var first uint32
			first, copies = entriesOf(home, buckets, copies[:0])
			for n, b := range copies {
				if t.Buckets[(first+uint32(n))&mask] != b { // The loop has moved or deleted it.
					_, b.Tenant = t.Find(b.Key, b.Hash, 0)
				}
				if b.Tenant != 0 && !yield(b.Key, b.Tenant-1) {
					return
				}
			}
		}
	}
}

// strideFor returns the step from one group of neighbours to the next that All takes,
// among a power of two of groups. It is the inverse of groups over the golden ratio, so
// groups that lie side by side come far apart in the order. A caller who keeps
// replacing the first entries then thins the table out evenly, and chains stay short.
func strideFor(groups int) uint32 {
	golden := uint32(float64(groups)*0.6180339887) | 1
	inverse := golden // Newton's method doubles the bits that are right: three so far.
	for range 4 {
		inverse *= 2 - golden*inverse
	}
	return inverse
}

// entriesOf appends the entries of one home, and returns the bucket of the first.
// They lie together, after those of earlier homes.
func entriesOf[K comparable](home uint32, buckets, dst []Bucket[K]) (first uint32, _ []Bucket[K]) {
	mask := uint32(len(buckets) - 1)
	for i := home; ; i++ {
		b := &buckets[i&mask]
		if b.Tenant == 0 || (i-b.Hash)&mask < i-home {
			return i - uint32(len(dst)), dst
		}
		if b.Hash&mask == home {
			dst = append(dst, *b)
		}
	}
}

// Stats walks the table, and gives the figures that simplehash would.
func (t *Table[K]) Stats() mapping.Stats {
	s := mapping.Stats{Size: int64(len(t.Buckets)), Bytes: common.Bytes(t.Buckets)}
	homes := make([]int32, len(t.Buckets))
	for i := range t.Buckets {
		if b := &t.Buckets[i]; b.Tenant != 0 {
			homes[b.Hash&t.mask()]++
			common.CountChain(&s, int(t.distance(uint32(i))))
		}
	}
	for _, entries := range homes {
		common.CountHome(&s, int(entries))
	}
	return s
}
