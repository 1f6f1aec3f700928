package robinhood

import (
	"cmp"
	"iter"
	"math/bits"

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

// A Map is a [mapping.Mapper] that grows.
type Map[K comparable] struct {
	hasher  key.Hasher[K]
	buckets []bucket
	entries []entry[K]
	vacant  []uint32 // the entries that are free for reuse
	// threshold is the number of entries at which the next insert doubles.
	threshold int
	fill      float64
	fillOnly  bool
}

// A bucket holds a hash, and leaves the key elsewhere, as the simplehash thread
// advises. Eight buckets then share a cache line: probes and shifts touch less
// memory, a miss never reads a key, and an empty bucket costs 8 bytes, not 28.
// A hit pays with a second load. BenchmarkKeyPlacement weighs the two.
type bucket struct {
	hash uint32
	// entry is one more than an index into the entries, or 0 in an empty bucket.
	entry uint32
}

// An entry never moves. A vacant one has NoSlot.
type entry[K comparable] struct {
	key  K
	slot mapping.Slot
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	hasher, keyErr := key.NewHasher(c.Hash, c.Seed)
	entries, err := common.Presize("robinhood", c.Capacity)
	if err = cmp.Or(keyErr, err, common.CheckRange("robinhood", "FillFactor", c.FillFactor, 0.1, 0.98)); err != nil {
		return nil, err
	}
	m := &Map[K]{hasher: hasher, fill: cmp.Or(c.FillFactor, 0.9), fillOnly: c.FillOnly}
	m.entries = make([]entry[K], 0, entries)
	m.allocate(1 << bits.Len(uint(max(2, int(float64(entries)/m.fill))-1)))
	return m, nil
}

func (m *Map[K]) allocate(size int) {
	m.buckets = make([]bucket, size)
	m.threshold = int(float64(size) * m.fill) // Below size, since the fill is below 1.
}

func (m *Map[K]) mask() uint32 { return uint32(len(m.buckets) - 1) }

// distance returns how far from its home the entry in bucket i lies.
func (m *Map[K]) distance(i uint32) uint32 { return (i - m.buckets[i].hash) & m.mask() }

// find returns the key's entry and bucket, or a nil entry.
func (m *Map[K]) find(k K) (*entry[K], uint32) {
	var hash uint32
	if m.hasher.Func == nil {
		hash = uint32(m.hasher.Sum(key.Load(k)))
	} else {
		hash = uint32(m.hasher.Func(k))
	}
	for i := hash & m.mask(); ; i = (i + 1) & m.mask() {
		b := m.buckets[i]
		if b.entry == 0 {
			return nil, 0
		}
		if b.hash == hash {
			if e := &m.entries[b.entry-1]; e.key == k {
				return e, i
			}
		}
	}
}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	if e, _ := m.find(k); e != nil {
		return e.slot, true
	}
	return mapping.NoSlot, false
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	hash := uint32(m.hasher.Hash(k))
	for ; ; m.grow() {
		if m.Len() >= m.threshold {
			continue
		}
		i, e, ok := m.probe(k, hash)
		if e != nil {
			return e.slot, mapping.Exists
		}
		if ok && m.vacate(i) {
			m.buckets[i] = bucket{hash, m.newEntry(k, slot)}
			return slot, mapping.Inserted
		}
	}
}

// probe returns the key's entry, or else the bucket that the key should take. It
// reports false if that is so far from home that the table should grow.
func (m *Map[K]) probe(k K, hash uint32) (i uint32, e *entry[K], ok bool) {
	i = hash & m.mask()
	for distance := uint32(0); ; {
		b := m.buckets[i]
		switch {
		case b.entry == 0:
			return i, nil, true
		case b.hash == hash && m.entries[b.entry-1].key == k:
			return i, &m.entries[b.entry-1], true
		case distance > m.distance(i):
			return i, nil, true
		}
		i = (i + 1) & m.mask()
		if distance++; distance > maxDistance && m.mayGrowEarly() {
			return i, nil, false
		}
	}
}

// vacate shifts the run that starts at bucket i forward by one. It reports false,
// and does nothing, if the run is so long that the table should grow.
func (m *Map[K]) vacate(i uint32) bool {
	end := i
	for followers := 0; m.buckets[end].entry != 0; followers++ {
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
	return !m.fillOnly && float64(m.Len())/float64(len(m.buckets)) >= minEarlyFill
}

// newEntry stores an entry and returns what its bucket holds to find it.
func (m *Map[K]) newEntry(k K, slot mapping.Slot) uint32 {
	last := len(m.vacant) - 1
	if last < 0 {
		m.entries = append(m.entries, entry[K]{k, slot})
		return uint32(len(m.entries))
	}
	n := m.vacant[last]
	m.vacant, m.entries[n-1] = m.vacant[:last], entry[K]{k, slot}
	return n
}

// grow doubles the table. Starting where no run is cut in two, it meets entries
// in the order of their homes, so plain linear probing keeps them in that order.
func (m *Map[K]) grow() {
	old := m.buckets
	m.allocate(2 * len(old))
	start := 0
	for old[start].entry != 0 && int(old[start].hash&m.mask()) != start {
		start++
	}
	for n := range old {
		b := old[(start+n)&(len(old)-1)]
		if b.entry == 0 {
			continue
		}
		i := b.hash & m.mask()
		for m.buckets[i].entry != 0 {
			i = (i + 1) & m.mask()
		}
		m.buckets[i] = b
	}
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	e, i := m.find(k)
	if e == nil {
		return mapping.NoSlot, false
	}
	slot := e.slot
	e.slot, m.vacant = mapping.NoSlot, append(m.vacant, m.buckets[i].entry)
	for {
		next := (i + 1) & m.mask()
		if m.buckets[next].entry == 0 || m.distance(next) == 0 {
			m.buckets[i] = bucket{}
			return slot, true
		}
		m.buckets[i], i = m.buckets[next], next
	}
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// Len returns the number of entries.
func (m *Map[K]) Len() int { return len(m.entries) - len(m.vacant) }

// All yields every entry, in no set order. It walks the entries, not the
// buckets, so shifts cannot upset it (rule 4) and its order owes nothing to the
// hash.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for i := range len(m.entries) {
			if e := m.entries[i]; e.slot != mapping.NoSlot && !yield(e.key, e.slot) {
				return
			}
		}
	}
}

// Stats walks the table, and gives the figures that simplehash would.
func (m *Map[K]) Stats() (mapping.Stats, bool) {
	s := mapping.Stats{
		Size:  int64(len(m.buckets)),
		Bytes: common.Bytes(m.buckets) + common.Bytes(m.entries) + common.Bytes(m.vacant),
	}
	homes := make([]int32, len(m.buckets))
	for i, b := range m.buckets {
		if b.entry != 0 {
			homes[b.hash&m.mask()]++
			common.CountChain(&s, int(m.distance(uint32(i))))
		}
	}
	for _, entries := range homes {
		common.CountHome(&s, int(entries))
	}
	return s, true
}
