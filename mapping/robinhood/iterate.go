package robinhood

import (
	"iter"
	"math/rand/v2"

	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// All yields every entry, in no set order.
//
// It takes the entries by their homes, which no shift changes (rule 4). It strides
// through the homes, a few neighbours at a time: in the order of their hashes,
// keys that were copied to a smaller table would pile up in it.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		neighbours := min(len(m.buckets), 8)
		groups := len(m.buckets) / neighbours
		group, stride := rand.N(groups), int(float64(groups)*0.6180339887)|1
		for range groups {
			for i := range neighbours {
				if !m.yieldHome(uint32(group*neighbours+i), yield) {
					return
				}
			}
			group = (group + stride) % groups
		}
	}
}

// yieldHome yields the entries of one home. They lie together, after those of
// earlier homes. It goes backwards, since a deletion shifts only later entries.
func (m *Map[K]) yieldHome(home uint32, yield func(K, mapping.Slot) bool) bool {
	steps := uint32(0)
	for i := home; m.buckets[i].tenant != 0 && m.distance(i) >= steps; i = (i + 1) & m.mask() {
		steps++
	}
	for ; steps > 0; steps-- {
		b := m.buckets[(home+steps-1)&m.mask()]
		if b.tenant == 0 || b.hash&m.mask() != home {
			break
		}
		if !yield(b.key, b.tenant-1) {
			return false
		}
	}
	return true
}

// Stats walks the table, and gives the figures that simplehash would.
func (m *Map[K]) Stats() (mapping.Stats, bool) {
	s := mapping.Stats{Size: int64(len(m.buckets)), Bytes: common.Bytes(m.buckets)}
	homes := make([]int32, len(m.buckets))
	for i := range m.buckets {
		if b := &m.buckets[i]; b.tenant != 0 {
			homes[b.hash&m.mask()]++
			common.CountChain(&s, int(m.distance(uint32(i))))
		}
	}
	for _, entries := range homes {
		common.CountHome(&s, int(entries))
	}
	return s, true
}
