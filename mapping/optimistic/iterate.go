package optimistic

import (
	"iter"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// snapshot returns whole copies of a bucket's entries (O3), in the given space. It
// leaves out the keys that the view has in its other table.
func (c *core[K]) snapshot(space *[ways]pair, v *view[K], t *table[K], bucket uintptr) []pair {
	var pairs []pair
	for b, whole := t.headerAt(bucket), false; !whole; {
		state := b.loadState()
		pairs = space[:0]
		for s := b.loadControl().used(); s != 0; s = s.rest() {
			w, slot := t.entryAt(bucket, s, t.width()).load(t.width())
			pairs = append(pairs, pair{w, slot})
		}
		whole = b.loadState() == state
	}
	if v.boundary == 0 {
		return pairs
	}
	own := pairs[:0]
	for _, p := range pairs {
		if v.tableOf(c.rehash(p.words)) == t {
			own = append(own, p)
		}
	}
	return own
}

// All yields every entry, in no set order (rules 4 and 6).
func (c *core[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		var space [ways]pair
		// The walk stays in this view whatever moves follow: a key that stays put
		// is here, and here once (O9).
		v := c.move.Load().view()
		// It strides through the buckets. In the order of their hashes, keys that
		// were copied to a smaller table would all pile up at its front.
		n := v.buckets()
		stride := uint64(strideFor(n))
		// A cache that evicts the first entry takes one from each bucket in turn. If it emptied
		// each, those ahead would have twice the load.
		c.cursor.Advance()
		for i := range c.cursor.Lap(int(n)) {
			t, bucket := v.bucketAt(uintptr(uint64(i) * stride % uint64(n)))
			for _, p := range c.snapshot(&space, &v, t, bucket) {
				if c.settled() != t { // The copy here may be stale.
					p.slot, _ = c.search(p.words, c.rehash(p.words))
				}
				if p.slot != mapping.NoSlot && !yield(key.From[K](p.words), p.slot) {
					return
				}
			}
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

// Stats walks the table. Size counts ways, and a step is one bucket of eight. Once a
// move has taken a step, Size is the new table's, and Bytes is that of both.
func (c *core[K]) Stats() (mapping.Stats, bool) {
	var space [ways]pair
	m := c.move.Load()
	v := m.view()
	s := mapping.Stats{Size: int64(v.tables[1].buckets) * ways, Bytes: v.tables[0].bytes()}
	if successor := m.allocated.Load(); successor != nil {
		s.Bytes += successor.bytes()
	}
	homes := make([]int32, v.buckets())
	for i := range v.buckets() {
		t, bucket := v.bucketAt(i)
		for _, p := range c.snapshot(&space, &v, t, bucket) {
			home := t.home(c.rehash(p.words))
			homes[i-bucket+home]++
			common.CountChain(&s, int((bucket+t.buckets-home)%t.buckets))
		}
	}
	for _, entries := range homes {
		common.CountHome(&s, int(entries))
	}
	return s, true
}
