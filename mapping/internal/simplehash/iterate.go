package simplehash

import (
	"iter"
	"math/rand/v2"
	"sync/atomic"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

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
		mask, neighbours := uint32(len(buckets)-1), min(len(buckets), 8)
		groups := len(buckets) / neighbours
		// Each walk starts somewhere new, so that a caller who deletes the first few
		// keys does not always empty the same homes. The places are the same in every
		// run of a program, and so are the chains that such a caller leaves.
		start := rand.NewPCG(uint64(atomic.AddUint32(&t.walks, 1)), 0).Uint64()
		group, stride := int(start%uint64(groups)), int(float64(groups)*0.6180339887)|1
		copies := make([]Bucket[K], 0, 16)
		for range groups {
			for home := uint32(group * neighbours); home < uint32((group+1)*neighbours); home++ {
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
			group = (group + stride) % groups
		}
	}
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
