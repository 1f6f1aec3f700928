package robinhood

import (
	"cmp"
	"math/bits"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
	// FillFactor is the share of buckets in use at which the table doubles (0.9),
	// from 0.1 to 0.98. One bucket always stays empty.
	FillFactor float64
	// FillOnly switches early growth off.
	FillOnly bool
	// Hash replaces the default hash. Only its low 32 bits count.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// The limits of early growth.
const (
	maxDistance  = 25
	maxShift     = 150
	minEarlyFill = 0.1
)

// shortRun is the steps that a miss takes before it also looks at its neighbours'
// homes. Most have met an empty bucket by then, and the further branch would make a
// miss in a large table half as slow again.
const shortRun = 8

// maxPeekBytes is the size of the largest table that is taken to stay in cache.
const maxPeekBytes = 4 << 20

// A Map is a [mapping.Mapper] that grows.
type Map[K comparable] struct {
	hasher  key.Hasher[K]
	buckets []bucket[K]
	// peekBelow bounds the homes at which Lookup reads several buckets at once. It
	// is zero in a large table, where each further cache line would be a miss.
	peekBelow uint
	entries   int
	// threshold is the number of entries at which the next insert doubles.
	threshold int
	fill      float64
	fillOnly  bool
	// walks counts the loops over All. It is atomic, since those are reads (rule 5).
	walks uint32
}

// A bucket holds its key. The simplehash thread found small buckets faster, with
// the key behind a pointer, but its caller went on to follow that pointer anyway.
// Ours wants only the slot, so a key kept apart is a second cache miss in every
// hit. Small buckets do win on misses, and a little on churn, but hits are most of
// a pool's work. BenchmarkKeyPlacement weighs the two.
type bucket[K comparable] struct {
	hash uint32
	// tenant is one more than the slot, so that zeroed memory is empty.
	tenant mapping.Slot
	key    K
}

// has returns 1 if the bucket has the hash, and 0 if not.
func (b *bucket[K]) has(hash uint32) uint {
	if b.hash == hash {
		return 1
	}
	return 0
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	hasher, keyErr := key.NewHasher(common.Unwrap(c.Hash), c.Seed)
	entries, err := common.Presize("robinhood", c.Capacity)
	if err = cmp.Or(keyErr, err, common.CheckRange("robinhood", "FillFactor", c.FillFactor, 0.1, 0.98)); err != nil {
		return nil, err
	}
	m := &Map[K]{hasher: hasher, fill: cmp.Or(c.FillFactor, 0.9), fillOnly: c.FillOnly}
	buckets := min(max(2, int(float64(entries)/m.fill)), 2*common.MaxPresize)
	buckets = 1 << bits.Len(uint(buckets-1))
	if err := common.CheckHint("robinhood", c.Capacity, common.ArrayBytes[bucket[K]](buckets)); err != nil {
		return nil, err
	}
	m.allocate(buckets)
	return m, nil
}

func (m *Map[K]) allocate(size int) {
	m.buckets = hugepage.Make[bucket[K]](size)
	m.peekBelow = 0
	if common.Bytes(m.buckets) <= maxPeekBytes {
		m.peekBelow = uint(max(0, size-3))
	}
	m.threshold = int(float64(size) * m.fill) // Below size, since the fill is below 1.
}

func (m *Map[K]) mask() uint32 { return uint32(len(m.buckets) - 1) }

// distance returns how far from its home the entry in bucket i lies.
func (m *Map[K]) distance(i uint32) uint32 { return (i - m.buckets[i].hash) & m.mask() }

// find returns the key's bucket and its tenant, or else a tenant of zero. It skips
// the given number of buckets, which are known not to hold the key. Entries lie in
// the order of their homes, so it stops at one whose home is later.
func (m *Map[K]) find(k K, hash, skip uint32) (uint32, mapping.Slot) {
	mask := uint32(len(m.buckets) - 1)
	for i := (hash + skip) & mask; ; i = (i + 1) & mask {
		b := &m.buckets[i]
		if b.hash == hash && b.key == k {
			return i, b.tenant
		}
		if b.tenant == 0 || (i-hash)&mask > shortRun && (i-b.hash)&mask < (i-hash)&mask {
			return i, 0
		}
	}
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	var hash uint32
	if m.hasher.Func == nil {
		hash = uint32(m.hasher.Sum(key.Load(k)))
	} else {
		hash = uint32(m.hasher.Func(k))
	}
	// At half load a third of the keys lie past their home, and a CPU that guesses
	// wrong about that loses more time than the probe takes. Nearly all lie within
	// two steps, so the stored hashes pick among those buckets with no branch.
	skip := uint32(0)
	if home := uint(hash) & uint(len(m.buckets)-1); home < m.peekBelow {
		near := (*[4]bucket[K])(m.buckets[home : home+4])
		pick := near[1].has(hash) + 2*near[2].has(hash) // 3 if both have it, which only costs time
		if b := &near[pick]; b.hash != hash && pick == 0 {
			skip = 3
		} else if b.key == k && b.tenant != 0 {
			return b.tenant - 1, true
		}
	}
	_, tenant := m.find(k, hash, skip)
	return tenant - 1, tenant != 0
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	hash := uint32(m.hasher.Hash(k))
	for ; ; m.grow() {
		if m.entries >= m.threshold {
			continue
		}
		i, found, ok := m.probe(k, hash)
		if found {
			return m.buckets[i].tenant - 1, mapping.Exists
		}
		if ok && m.vacate(i) {
			m.buckets[i] = bucket[K]{hash, slot + 1, k}
			m.entries++
			return slot, mapping.Inserted
		}
	}
}

// probe returns the key's bucket, or else the one that it should take. That is
// not ok if it lies so far from home that the table should grow.
func (m *Map[K]) probe(k K, hash uint32) (i uint32, found, ok bool) {
	i = hash & m.mask()
	for distance := uint32(0); ; {
		switch b := &m.buckets[i]; {
		case b.tenant == 0:
			return i, false, true
		case b.hash == hash && b.key == k:
			return i, true, true
		case distance > m.distance(i):
			return i, false, true
		}
		i = (i + 1) & m.mask()
		if distance++; distance > maxDistance && m.mayGrowEarly() {
			return i, false, false
		}
	}
}

// vacate shifts the run that starts at bucket i forward by one. It reports false,
// and does nothing, if the run is so long that the table should grow.
func (m *Map[K]) vacate(i uint32) bool {
	end := i
	for followers := 0; m.buckets[end].tenant != 0; followers++ {
		if followers > maxShift && m.mayGrowEarly() {
			return false
		}
		end = (end + 1) & m.mask()
	}
	for end != i {
		before := (end - 1) & m.mask()
		m.buckets[end], end = m.buckets[before], before
	}
	return true
}

func (m *Map[K]) mayGrowEarly() bool {
	return !m.fillOnly && float64(m.entries)/float64(len(m.buckets)) >= minEarlyFill
}

// grow doubles the table. Starting where no run is cut in two, it meets entries
// in the order of their homes, so plain linear probing keeps them in that order.
func (m *Map[K]) grow() {
	old := m.buckets
	m.allocate(2 * len(old))
	start := 0
	for old[start].tenant != 0 && int(old[start].hash&m.mask()) != start {
		start++
	}
	for n := range old {
		b := &old[(start+n)&(len(old)-1)]
		if b.tenant == 0 {
			continue
		}
		i := b.hash & m.mask()
		for m.buckets[i].tenant != 0 {
			i = (i + 1) & m.mask()
		}
		m.buckets[i] = *b
	}
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	i, tenant := m.find(k, uint32(m.hasher.Hash(k)), 0)
	if tenant == 0 {
		return mapping.NoSlot, false
	}
	m.entries--
	for {
		next := (i + 1) & m.mask()
		if m.buckets[next].tenant == 0 || m.distance(next) == 0 {
			m.buckets[i].tenant = 0
			return tenant - 1, true
		}
		m.buckets[i], i = m.buckets[next], next
	}
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.entries }
