package robinhood

import (
	"iter"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
	"github.com/bufmap/bufmap/mapping/internal/simplehash"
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

// A Map is a [mapping.Mapper] that grows.
type Map[K comparable] struct {
	hasher key.Hasher[K]
	table  simplehash.Table[K]
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	hasher, err := key.NewHasher(common.Unwrap(c.Hash), c.Seed)
	if err != nil {
		return nil, err
	}
	table, err := simplehash.New[K]("robinhood", c.Capacity, c.FillFactor, c.FillOnly)
	if err != nil {
		return nil, err
	}
	return &Map[K]{hasher, table}, nil
}

// maxPeekBytes is the size of the largest table that is taken to stay in cache. In
// a larger one each further cache line that a lookup read would be a miss.
const maxPeekBytes = 4 << 20

// has returns 1 if the bucket has the hash, and 0 if not.
func has[K comparable](b *simplehash.Bucket[K], hash uint32) uint {
	if b.Hash == hash {
		return 1
	}
	return 0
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
	buckets, skip := m.table.Buckets, uint32(0)
	size := uint(len(buckets))
	if home := uint(hash) & (size - 1); home+4 <= size && size <= uint(maxPeekBytes/unsafe.Sizeof(buckets[0])) {
		near := (*[4]simplehash.Bucket[K])(buckets[home : home+4])
		pick := has(&near[1], hash) + 2*has(&near[2], hash) // 3 if both have it, which only costs time
		if b := &near[pick]; b.Hash != hash && pick == 0 {
			skip = 3
		} else if b.Key == k && b.Tenant != 0 {
			return b.Tenant - 1, true
		}
	}
	_, tenant := m.table.Find(k, hash, skip)
	return tenant - 1, tenant != 0
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	return m.table.Insert(k, uint32(m.hasher.Hash(k)), slot)
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) { return m.table.Delete(k, uint32(m.hasher.Hash(k))) }

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// Len returns the number of entries.
func (m *Map[K]) Len() int { return m.table.Len() }

// All yields every entry, in no set order.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] { return m.table.All() }

// Stats walks the table, and gives the figures that simplehash would.
func (m *Map[K]) Stats() (mapping.Stats, bool) { return m.table.Stats(), true }
