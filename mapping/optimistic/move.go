package optimistic

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
)

// A move copies a table's entries to its successor, a few buckets on each write.
// It serves to grow, to shrink and to renew a worn table (O7 to O9).
type move[K comparable] struct {
	// tables are the old table and its successor. A reader may look at the second only
	// once it has seen the boundary above zero.
	tables [2]*table[K]
	// boundary is the position below which keys are in the successor.
	boundary atomic.Uint64
	// begun is set by a writer that has locked every stripe. They stay locked (O7).
	begun atomic.Bool
	// entries is the map's count during the move, when some are in both tables.
	entries atomic.Int64

	// allocate returns the successor, and waits if another goroutine is making it.
	// It is nil until the move begins.
	allocate func() *table[K]
	// allocated is the successor, from when it is made.
	allocated atomic.Pointer[table[K]]
	// patience is the number of writes that may yet skip their step because the successor
	// is not allocated. The write after those waits for it.
	patience int

	stride  uint64      // the positions that a step covers
	copying []hashed[K] // a step's entries, kept for the memory
}

// A hashed is an entry of the old table, on its way to the successor.
type hashed[K comparable] struct {
	entry *entry[K]
	hash  hash[K]
}

// stepBuckets is the number of buckets that a write copies, in a microsecond or two.
const stepBuckets = 16

// largeBuckets is the size, a megabyte or more, from which a successor is allocated by
// a goroutine of its own. Go clears the headers' memory if it is reused, and a write must not wait for that.
const largeBuckets = 1 << 14

// tableOf returns the table that has the keys of a hash (O8). It has no branch, which
// the CPU would guess wrong so often that a move which writers had left unfinished
// would slow every lookup.
func (m *move[K]) tableOf(h hash[K]) *table[K] {
	return m.tables[(uint64(h)>>32-m.boundary.Load())>>63]
}

// resize does a write's share of resizing, and returns the table for the write. That
// table has an empty way. The caller has the whole map to itself.
func (c *core[K]) resize(h hash[K]) *table[K] {
	if t := c.settled(); t != nil {
		entries := t.len()
		if !t.crowded(entries, t.buckets) && !t.sparse(entries) {
			return t
		}
		c.begin(entries)
	}
	m := c.move.Load()
	if m.patience > 0 && m.allocated.Load() == nil {
		m.patience--
	} else {
		c.step(m)
	}
	return m.tableOf(h)
}

// begin starts a move, and sees to it that neither table can fill before its end.
func (c *core[K]) begin(entries int) {
	m := c.move.Load()
	buckets := int(m.tables[0].buckets)
	// The move takes at most one write for each bucket, and each may be an insert. The
	// successor has as many empty ways: at least a quarter of the buckets, each half empty.
	size := max(bucketsFor(entries), min(buckets, c.limits.minBuckets), buckets/4+1)
	limits := c.limits
	m.allocate = sync.OnceValue(func() *table[K] {
		pause[K](beforeAllocation)
		m.allocated.Store(newTable[K](size, limits))
		return m.allocated.Load()
	})
	m.copying = make([]hashed[K], 0, min(entries, stepBuckets*ways))
	m.stride = positions*stepBuckets/uint64(buckets) + 1
	// Until its last step the old table takes inserts too, in the ways that it has to spare.
	switch spare := buckets*ways - entries - buckets/stepBuckets - 1; {
	case spare < 0: // In practice only a tiny table is so full. The first step takes it all.
		m.stride = positions
	case size >= largeBuckets:
		m.patience = min(spare, buckets*3/4)
		go m.allocate()
	}
	m.entries.Store(int64(entries))
	m.begun.Store(true)
	c.fast.Store(nil)
}

// step copies the keys of the next few buckets, and then moves the boundary past them.
func (c *core[K]) step(m *move[K]) {
	low := m.boundary.Load()
	high := min(low+m.stride, positions)
	if low == 0 {
		m.tables[1] = m.allocate()
	}
	// All the hashing comes first, so that a user's hash may panic and change nothing.
	m.copying = c.appendRange(m.copying[:0], m.tables[0], low, high)
	to := m.tables[1]
	for _, e := range m.copying {
		bucket := to.home(e.hash)
		if to.headerAt(bucket).loadControl().empty() == 0 {
			bucket, _ = to.room(bucket)
		}
		to.add(bucket, e.entry, e.hash)
		to.stripeOf(bucket).word += oneEntry // Nobody else sees its stripes yet.
	}
	pause[K](beforeBoundary)
	m.boundary.Store(high)
	pause[K](afterBoundary)
	if high == positions {
		c.settle(to)
	}
}

// appendRange appends the entries of t whose positions are from low up to high.
// They are in the homes of those positions, or have spilled from there.
func (c *core[K]) appendRange(dst []hashed[K], t *table[K], low, high uint64) []hashed[K] {
	width, bucket := t.width(), t.home(hash[K](low<<32))
	size := unsafe.Sizeof(*new(K))
	lastHome := t.home(hash[K]((high-1)<<32)) - bucket
	for i := range t.buckets {
		b := t.headerAt(bucket)
		for s := b.loadControl().used(); s != 0; s = s.rest() {
			e := t.entryAt(bucket, s, width)
			w := key.Words{A: wordOf(&e[0], 0, size), B: wordOf(&e[1], 8, size), C: wordOf(&e[2], 16, size), D: wordOf(&e[3], 24, size)}
			h := hash[K](c.hasher.Sum(w))
			if c.hasher.Func != nil {
				h = c.rehash(w)
			}
			if h.position()-low < high-low {
				dst = append(dst, hashed[K]{e, h})
			}
		}
		if i >= lastHome && b.loadState()&spills == 0 {
			break
		}
		bucket = t.next(bucket)
	}
	return dst
}

// settle makes t the map's only table.
func (c *core[K]) settle(t *table[K]) {
	c.move.Store(&move[K]{tables: [2]*table[K]{t}})
	pause[K](beforeSettled)
	if c.hasher.Func == nil {
		c.fast.Store(t)
	}
}

// countInMove keeps the count of a move that is under way.
func (c *core[K]) countInMove(change int64) {
	if m := c.move.Load(); m.begun.Load() {
		m.entries.Add(change)
	}
}
