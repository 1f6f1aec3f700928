package optimistic

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. The
	// table grows past it, and never shrinks below it.
	Capacity int
	// Hash replaces the default hash, which is faster than any call. A [Map] calls
	// it from many goroutines. During a resize, writes call it for stored keys while
	// other writers wait, so it must not write to the table. If it panics, the
	// contents stay as they were.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A core is what [Map] and [Unshared] have in common: the reads and the resizing.
type core[K comparable] struct {
	// move is the move that is under way, or else the next, which has not begun.
	move atomic.Pointer[move[K]]
	// fast is a shortcut to the only table. It is nil during a move and for a map whose
	// hash is a call, so that one test tells the usual case from both.
	fast   atomic.Pointer[table[K]]
	hasher key.Hasher[K]
	limits limits
	_      [lwlock.CacheLine]byte // All writes the cursor.
	cursor common.Cursor
}

// limits hold for every table of a map.
type limits struct {
	minBuckets int // A larger table shrinks no further.
	maxStripes int
}

func (c *core[K]) init(config Config[K], maxStripes int) (err error) {
	if c.hasher, err = key.NewHasher(config.Hash, config.Seed); err != nil {
		return err
	}
	entries, err := common.Presize("optimistic", config.Capacity)
	if err != nil {
		return err
	}
	buckets := bucketsFor(entries)
	err = common.CheckHint("optimistic", config.Capacity,
		common.ArrayBytes[header[K]](buckets), common.ArrayBytes[uint64](entryWords[K](buckets)))
	if err != nil {
		return err
	}
	c.limits = limits{max(bucketsFor(config.Capacity), smallestShrunk), maxStripes}
	c.settle(newTable[K](buckets, c.limits))
	return nil
}

// Len returns the number of entries. It is exact unless writes overlap it, and
// then may be off by one for each. It is never negative.
func (c *core[K]) Len() int {
	m := c.move.Load()
	if m.begun.Load() {
		return int(m.entries.Load())
	}
	return m.tables[0].len()
}

// settled returns the only table, or nil during a move.
func (c *core[K]) settled() *table[K] {
	if m := c.move.Load(); !m.begun.Load() {
		return m.tables[0]
	}
	return nil
}

// AppendConflicts returns dst: the table grows, and never refuses a key.
func (c *core[K]) AppendConflicts(dst []mapping.Slot, _ K) []mapping.Slot { return dst }

// split returns a key's words, free of padding, and its hash. A user's hash is
// mixed, since it may have only 32 bits, or be trivial.
func (c *core[K]) split(k K) (key.Words, hash[K]) {
	w := c.hasher.Clear(key.Load(k))
	if c.hasher.Func != nil {
		return w, hash[K](c.hasher.Sum(key.Words{B: c.hasher.Func(k)}))
	}
	return w, hash[K](c.hasher.Sum(w))
}

// rehash returns the hash of a stored key.
func (c *core[K]) rehash(w key.Words) hash[K] {
	if c.hasher.Func == nil {
		return hash[K](c.hasher.Sum(w))
	}
	_, h := c.split(key.From[K](w))
	return h
}
