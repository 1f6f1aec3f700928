package direct

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping/internal/common"
	"github.com/bufmap/bufmap/mapping/optimistic"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it, and shrinks back to it after deletes.
	Capacity int
	// Hash replaces the default hash of the overflow, and so sees only the keys
	// that the array may have no room for. It is called from many goroutines, some of
	// which hold locks, so it must not write to the table. If it panics, the contents
	// stay as they were.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A Map is a [mapping.Shared] table.
type Map[K comparable] struct {
	current atomic.Pointer[table[K]]
	config  Config[K]
}

// New returns an empty table that is safe for concurrent use.
func New[K comparable](c Config[K]) (*Map[K], error) {
	var (
		files directory[K]
		err   error
	)
	if files.split, err = key.SplitterOf[K](); err != nil {
		return nil, err
	}
	if files.hasher, err = key.NewHasher[K](nil, c.Seed); err != nil {
		return nil, err
	}
	entries, err := common.Presize("direct", c.Capacity)
	if err != nil {
		return nil, err
	}
	s := sizeFor(entries)
	if err := common.CheckHint("direct", c.Capacity, 8<<s.bits); err != nil {
		return nil, err
	}
	c.Capacity = entries
	m := &Map[K]{config: c}
	m.current.Store(m.emptyTable(s, &files))
	return m, nil
}

// newOverflow returns an empty overflow. The key's type has been checked, so only
// a want of memory for the hint can be refused, and it then starts small.
func (m *Map[K]) newOverflow(entries int) *optimistic.Map[K] {
	c := optimistic.Config[K]{Capacity: min(entries, common.MaxCapacity), Hash: m.config.Hash, Seed: m.config.Seed}
	overflow, err := optimistic.New(c)
	if err != nil && entries > 0 {
		return m.newOverflow(0)
	} else if err != nil {
		panic(err)
	}
	return overflow
}

// SafeForConcurrentUse marks the table as [mapping.Shared].
func (m *Map[K]) SafeForConcurrentUse() {}

// Len returns the number of entries. It is exact unless writes overlap it, and
// then may be off by one for each. It is never negative.
func (m *Map[K]) Len() int { return m.current.Load().len() }
