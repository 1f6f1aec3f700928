package frames

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
)

// A Table is a pool's frames. It uses the first Size of those that its arena has room for.
type Table struct {
	arena.Arena[Frame]
	hazards   hazardTable
	size      atomic.Int64
	highWater atomic.Int64 // the most that size has been
	unmap     func(*Frame)
	_         [lwlock.CacheLine]byte

	// The frames that have the flags Prefetched and WriteFailed.
	prefetched, failed atomic.Int64
	freelist           freelist
	// hits lacks those that are still in the frames' states and in the hazard table, and so
	// can be negative: see TakeBackHit.
	hits atomic.Int64
	// changed is signalled for the frames whose slots are equal modulo its length, and
	// anyChanged for all.
	changed    [64]cond
	anyChanged cond
}

// Init gives the table its arena, and no size yet. The table calls unmap, under a claim, to
// take a page that was dropped or could not be read out of the mapper.
func (t *Table) Init(a arena.Arena[Frame], unmap func(*Frame)) {
	t.Arena, t.hazards, t.unmap = a, newHazardTable(), unmap
}

// At returns a frame by its number.
func (t *Table) At(slot mapping.Slot) *Frame { return &t.Headers[slot] }

// All returns every frame that the table has ever used.
func (t *Table) All() []Frame { return t.Headers[:t.highWater.Load()] }

// Size returns the number of frames that may take a new page.
func (t *Table) Size() int { return int(t.size.Load()) }

// Includes reports whether f is one of those (rule 15).
func (t *Table) Includes(f *Frame) bool { return int(f.Slot) < t.Size() }

// SetSize changes the size, to no more frames than the arena has committed.
func (t *Table) SetSize(size int) {
	for i := len(t.All()); i < size; i++ {
		t.Headers[i].Slot = mapping.Slot(i)
	}
	t.highWater.Store(max(t.highWater.Load(), int64(size)))
	for i, old := size-1, int(t.size.Swap(int64(size))); i >= old; i-- {
		t.listIfEmpty(&t.Headers[i], true)
	}
	t.WakeAll()
}

// Prefetched returns the number of pages that were read ahead, and not yet fetched.
func (t *Table) Prefetched() int { return int(t.prefetched.Load()) }

// Failed returns the number of pages whose last write failed.
func (t *Table) Failed() int { return int(t.failed.Load()) }

// Hits returns the hits that are in no frame's state. Add those afterwards, so that hits
// which move to the total meanwhile are missed, and not counted twice.
func (t *Table) Hits() int64 {
	hits := t.hits.Load()
	t.hazards.each(func(entry uint64) { hits += int64(entry >> viewShift) })
	return hits
}
