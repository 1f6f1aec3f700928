package optimistic

import (
	"iter"
	"math/rand/v2"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A pair is a copy of an entry.
type pair struct {
	words key.Words
	slot  mapping.Slot
}

// snapshot returns whole copies of a bucket's entries (O3), in the given space.
func (t *table[K]) snapshot(space *[ways]pair, bucket uintptr) []pair {
	for b := t.headerAt(bucket); ; {
		state, pairs := b.loadState(), space[:0]
		for s := b.used(); s != 0; s = s.rest() {
			w, slot := t.entryAt(bucket, s.first(), t.width()).load(t.width())
			pairs = append(pairs, pair{w, slot})
		}
		if b.loadState() == state {
			return pairs
		}
	}
}

// All yields every entry, in no set order (rules 4 and 6).
func (r *reader[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		var space [ways]pair
		// The walk stays in this table even if the map outgrows it: a key that
		// stays put is here, and here once.
		t := r.current.Load()
		// It strides through the buckets. In the order of their hashes, keys that
		// were copied to a smaller table would all pile up at its front.
		bucket, stride := rand.N(t.buckets()), strideFor(t.buckets())
		for range t.buckets() {
			for _, p := range t.snapshot(&space, bucket) {
				if r.current.Load() != t {
					p.slot, _ = r.search(p.words, r.rehash(p.words))
				}
				if p.slot != mapping.NoSlot && !yield(key.From[K](p.words), p.slot) {
					return
				}
			}
			bucket = (bucket + stride) % t.buckets()
		}
	}
}

// strideFor returns a step that visits each of n buckets once, and spreads them
// evenly on the way: near n over the golden ratio, and coprime with n.
func strideFor(n uintptr) uintptr {
	for stride := uintptr(float64(n) * 0.6180339887); ; stride++ {
		a, b := n, stride
		for b != 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return stride
		}
	}
}

// Stats walks the table. Size counts ways, and a step is one bucket of eight.
func (r *reader[K]) Stats() (mapping.Stats, bool) {
	var space [ways]pair
	t := r.current.Load()
	s := mapping.Stats{
		Size:  int64(t.buckets()) * ways,
		Bytes: common.Bytes(t.headers) + common.Bytes(t.entries),
	}
	homes := make([]int32, t.buckets())
	for bucket := range t.buckets() {
		for _, p := range t.snapshot(&space, bucket) {
			home := t.home(r.rehash(p.words))
			homes[home]++
			common.CountChain(&s, int((bucket+t.buckets()-home)%t.buckets()))
		}
	}
	for _, entries := range homes {
		common.CountHome(&s, int(entries))
	}
	return s, true
}
