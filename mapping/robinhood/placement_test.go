package robinhood_test

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/matrix"
	"github.com/bufmap/bufmap/internal/measure"
	"github.com/bufmap/bufmap/mapping"
)

// inline is the design that lost: the same probing, with the key in the bucket.
// It has just enough to be timed, and does not grow.
type inline struct {
	mapping.Mapper[mapping.Tag]
	hasher  key.Hasher[mapping.Tag]
	buckets []inlineBucket
	mask    uint32
	entries int
}

type inlineBucket struct {
	hash uint32
	used mapping.Slot // one more than the slot, or 0 if empty
	key  mapping.Tag
}

func (m *inline) Len() int { return m.entries }

func (m *inline) find(k mapping.Tag) (*inlineBucket, uint32) {
	hash := uint32(m.hasher.Sum(key.Load(k)))
	for i := hash & m.mask; ; i = (i + 1) & m.mask {
		if b := &m.buckets[i]; b.used == 0 || b.hash == hash && b.key == k {
			return b, i
		}
	}
}

func (m *inline) Lookup(k mapping.Tag) (mapping.Slot, bool) {
	b, _ := m.find(k)
	return b.used - 1, b.used != 0
}

func (m *inline) Insert(k mapping.Tag, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	carried := inlineBucket{uint32(m.hasher.Sum(key.Load(k))), slot + 1, k}
	i := carried.hash & m.mask
	for ; m.buckets[i].used != 0 && (i-carried.hash)&m.mask <= (i-m.buckets[i].hash)&m.mask; i = (i + 1) & m.mask {
		if b := &m.buckets[i]; b.hash == carried.hash && b.key == k {
			return b.used - 1, mapping.Exists
		}
	}
	for ; carried.used != 0; i = (i + 1) & m.mask {
		carried, m.buckets[i] = m.buckets[i], carried
	}
	m.entries++
	return slot, mapping.Inserted
}

func (m *inline) Delete(k mapping.Tag) (mapping.Slot, bool) {
	b, i := m.find(k)
	slot := b.used - 1
	if b.used == 0 {
		return slot, false
	}
	for next := (i + 1) & m.mask; m.buckets[next].used != 0 && m.buckets[next].hash&m.mask != next; next = (next + 1) & m.mask {
		m.buckets[i], i = m.buckets[next], next
	}
	m.buckets[i].used = 0
	m.entries--
	return slot, true
}

// BenchmarkKeyPlacement reports the time with keys in the buckets over the time
// with keys apart, as a geometric mean over four sizes.
func BenchmarkKeyPlacement(b *testing.B) {
	apart, err := matrix.FindStrategy[mapping.Tag]("robinhood")
	require.NoError(b, err)
	within := matrix.Strategy[mapping.Tag]{Make: func(p matrix.Params[mapping.Tag]) (mapping.Mapper[mapping.Tag], error) {
		hasher, err := key.NewHasher(p.Hash, p.Seed)
		size := 1 << bits.Len(uint(float64(p.Capacity)/0.9))
		return &inline{hasher: hasher, buckets: make([]inlineBucket, size), mask: uint32(size - 1)}, err
	}}
	for _, name := range []string{"hit", "miss", "churn"} {
		b.Run(name, func(b *testing.B) {
			w, err := matrix.FindWorkload(name)
			require.NoError(b, err)
			var ratios []float64
			for _, entries := range []int{2032, 16384, 131072, 1048576} {
				script := matrix.Generate[mapping.Tag](w, matrix.Shape{Entries: entries, Goroutines: 1, Seed: 1})
				var contestants []measure.Contestant
				for _, s := range []matrix.Strategy[mapping.Tag]{within, apart} {
					p, err := matrix.NewPlayer(b.Context(), matrix.Cell[mapping.Tag]{Strategy: s, Script: script})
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
