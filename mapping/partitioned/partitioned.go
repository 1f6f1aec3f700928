// Package partitioned is how PostgreSQL maps its shared buffers: the table of
// package chained, cut into partitions that each have a reader-writer lock in a
// cache line of its own.
//
// Partitions let writers of different keys run together. They do nothing for a
// hot key: each of its readers still writes to the one lock.
package partitioned

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/chains"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
	// Partitions is the number of locks (128), any number up to 65,536.
	Partitions int
	// Hash replaces the default hash. Only its low 32 bits count.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A Map is a [mapping.Shared] table that grows.
type Map[K comparable] struct {
	hasher     key.Hasher[K]
	partitions []partition[K]
	cursor     common.Cursor
}

// A partition takes three cache lines: one for the lock, which readers write,
// and two for the table, which they only read. Here lwlock measures as fast as
// sync.RWMutex on reads, and faster once goroutines write.
type partition[K comparable] struct {
	mu    lwlock.RWLock
	table chains.Table[K]
	_     [2*lwlock.CacheLine - unsafe.Sizeof(chains.Table[uint64]{})]byte
}

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	hasher, keyErr := key.NewHasher(common.Unwrap(c.Hash), c.Seed)
	entries, err := common.Presize("partitioned", c.Capacity)
	if err = cmp.Or(keyErr, err, common.CheckRange("partitioned", "Partitions", c.Partitions, 1, common.MaxPartitions)); err != nil {
		return nil, err
	}
	m := &Map[K]{hasher: hasher, partitions: make([]partition[K], cmp.Or(c.Partitions, 128))}
	// Under churn a partition's entries wander round its share, by about the square
	// root of that. Each gets room for seven times as far, so that it stays put.
	share := float64(entries) / float64(len(m.partitions))
	room := min(entries, int(share+7*math.Sqrt(share))+8)
	arrays := slices.Repeat(chains.Arrays[K](int(share), room), len(m.partitions))
	if err := common.CheckHint("partitioned", c.Capacity, arrays...); err != nil {
		return nil, err
	}
	for i := range m.partitions {
		m.partitions[i].table = chains.New[K](int(share), room)
	}
	return m, nil
}

// locate returns the key's partition and hash. A bucket comes from the hash's
// low bits, so the partition comes from the high bits of a multiple of it.
func (m *Map[K]) locate(k K) (*partition[K], uint32) {
	var hash uint32
	if m.hasher.Func == nil {
		hash = uint32(m.hasher.Sum(key.Load(k)))
	} else {
		hash = uint32(m.hasher.Func(k))
	}
	return &m.partitions[uint64(hash*0x9e3779b1)*uint64(len(m.partitions))>>32], hash
}

// SafeForConcurrentUse marks the table as [mapping.Shared].
func (m *Map[K]) SafeForConcurrentUse() {}

// Lookup returns the key's slot, or NoSlot and false.
func (m *Map[K]) Lookup(k K) (mapping.Slot, bool) {
	p, hash := m.locate(k)
	p.mu.RLock()
	slot, ok := p.table.Lookup(k, hash)
	p.mu.RUnlock()
	return slot, ok
}

// Insert maps k to slot unless k is mapped, and returns the slot now mapped. It
// panics if slot is NoSlot.
func (m *Map[K]) Insert(k K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	common.CheckSlot(slot)
	p, hash := m.locate(k)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.table.Insert(k, hash, slot)
}

// Delete unmaps k and returns the slot that it had, or NoSlot and false.
func (m *Map[K]) Delete(k K) (mapping.Slot, bool) {
	p, hash := m.locate(k)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.table.Delete(k, hash)
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (m *Map[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// read calls f on each partition's table in turn, under its read lock.
func (m *Map[K]) read(f func(*chains.Table[K])) {
	for i := range m.partitions {
		p := &m.partitions[i]
		p.mu.RLock()
		f(&p.table)
		p.mu.RUnlock()
	}
}

// Len returns the number of entries, adding up one partition after another.
func (m *Map[K]) Len() (n int) {
	m.read(func(t *chains.Table[K]) { n += t.Len() })
	return n
}

// Stats walks the table, and gives the figures of package chained over all
// partitions.
func (m *Map[K]) Stats() (s mapping.Stats, ok bool) {
	s.Bytes = common.Bytes(m.partitions)
	m.read(func(t *chains.Table[K]) { t.AddStats(&s) })
	return s, true
}

// All yields every entry, in no set order, and holds no lock while it does.
func (m *Map[K]) All() iter.Seq2[K, mapping.Slot] {
	return func(yield func(K, mapping.Slot) bool) {
		for i := range m.cursor.Lap(len(m.partitions)) {
			p := &m.partitions[i]
			p.mu.RLock()
			for k, slot := range p.table.All() {
				p.mu.RUnlock()
				if !yield(k, slot) {
					return
				}
				p.mu.RLock()
			}
			p.mu.RUnlock()
		}
	}
}
