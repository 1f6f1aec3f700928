package robinhood_test

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// small is the design that lost on hits: the same probing, over buckets of eight bytes
// with the entries kept apart. It has just enough to be timed, and does not grow.
type small struct {
	mapping.Mapper[mapping.Tag]
	hasher  key.Hasher[mapping.Tag]
	buckets []smallBucket
	mask    uint32
	entries []smallEntry
	vacant  []uint32
}

type smallBucket struct{ hash, entry uint32 } // Entry 0 is none.

type smallEntry struct {
	key  mapping.Tag
	slot mapping.Slot
}

func newSmall(p matrix.Params[mapping.Tag]) (mapping.Mapper[mapping.Tag], error) {
	hasher, err := key.NewHasher(p.Hash, p.Seed)
	m := &small{hasher: hasher, mask: 1<<bits.Len(uint(float64(p.Capacity)/0.9)) - 1}
	m.buckets, m.entries = hugepage.Make[smallBucket](int(m.mask)+1), hugepage.Make[smallEntry](p.Capacity+1)
	m.entries[0].slot = mapping.NoSlot
	for n := range uint32(p.Capacity) {
		m.vacant = append(m.vacant, n+1)
	}
	return m, err
}

func (m *small) Len() int { return len(m.entries) - 1 - len(m.vacant) }

func (m *small) find(k mapping.Tag, hash uint32) uint32 {
	for i := hash & m.mask; ; i = (i + 1) & m.mask {
		if b := m.buckets[i]; b.entry == 0 || b.hash == hash && m.entries[b.entry].key == k {
			return i
		}
	}
}

func (m *small) Lookup(k mapping.Tag) (mapping.Slot, bool) {
	entry := m.buckets[m.find(k, uint32(m.hasher.Sum(key.Load(k))))].entry
	return m.entries[entry].slot, entry != 0
}

func (m *small) Insert(k mapping.Tag, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	hash := uint32(m.hasher.Hash(k))
	i := hash & m.mask
	for ; m.buckets[i].entry != 0 && (i-hash)&m.mask <= (i-m.buckets[i].hash)&m.mask; i = (i + 1) & m.mask {
		if b := m.buckets[i]; b.hash == hash && m.entries[b.entry].key == k {
			return m.entries[b.entry].slot, mapping.Exists
		}
	}
	carried := smallBucket{hash, m.vacant[len(m.vacant)-1]}
	m.vacant, m.entries[carried.entry] = m.vacant[:len(m.vacant)-1], smallEntry{k, slot}
	for ; carried.entry != 0; i = (i + 1) & m.mask {
		carried, m.buckets[i] = m.buckets[i], carried
	}
	return slot, mapping.Inserted
}

func (m *small) Delete(k mapping.Tag) (mapping.Slot, bool) {
	i := m.find(k, uint32(m.hasher.Hash(k)))
	entry := m.buckets[i].entry
	if entry == 0 {
		return mapping.NoSlot, false
	}
	for next := (i + 1) & m.mask; m.buckets[next].entry != 0 && m.buckets[next].hash&m.mask != next; next = (next + 1) & m.mask {
		m.buckets[i], i = m.buckets[next], next
	}
	m.buckets[i], m.vacant = smallBucket{}, append(m.vacant, entry)
	return m.entries[entry].slot, true
}

// BenchmarkKeyPlacement reports the time with keys in the buckets over the time
// with keys apart, as a geometric mean over four sizes.
func BenchmarkKeyPlacement(b *testing.B) {
	within, err := matrix.FindStrategy[mapping.Tag]("robinhood")
	require.NoError(b, err)
	apart := matrix.Strategy[mapping.Tag]{Make: newSmall}
	for _, name := range []string{"hit", "miss", "churn"} {
		b.Run(name, func(b *testing.B) {
			w, err := matrix.FindWorkload(name)
			require.NoError(b, err)
			var ratios []float64
			for _, entries := range []int{2032, 16384, 131072, 1048576} {
				script := matrix.Generate[mapping.Tag](w, matrix.Shape{Entries: entries, Goroutines: 1, Seed: 1})
				var contestants []measure.Contestant
				for _, s := range []matrix.Strategy[mapping.Tag]{within, apart} {
					p, err := matrix.NewPlayer(b.Context(), matrix.Cell[mapping.Tag]{Strategy: s, Script: script, Patient: true})
					require.NoError(b, err)
					contestants = append(contestants, p.Contestant(name))
				}
				timings, err := measure.Interleave(b.Context(), measure.Options{}, contestants...)
				require.NoError(b, err)
				ratios = append(ratios, measure.Compare(timings[0], timings[1]).Median)
				b.ReportMetric(ratios[len(ratios)-1], fmt.Sprint("at-", entries))
			}
			b.ReportMetric(measure.GeoMean(ratios...), "inline/apart")
			b.ReportMetric(0, "ns/op")
		})
	}
}
