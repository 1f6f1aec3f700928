package trace

import (
	"math/bits"

	"github.com/bufmap/bufmap/mapping"
)

// rereads finds the pool that a trace was taken behind. Left to itself a load reads a
// page again no less often soon than later. A pool hides the reads that come soon.
type rereads struct {
	// byDepth counts them by the bits in their depth in the LRU order. It leaves out a
	// read a little further up a file, since a scan comes back late with no pool to blame, and
	// its ring lets a page go early however large the pool.
	byDepth [bits.UintSize + 1]int64
	all     int64 // with those
	// latest has each client's last read of a few relations, such as a table and its index.
	latest [][8]mapping.Tag
}

// mayBeBehindPool is true of the traces whose user could have taken them otherwise.
func (s *Summary) mayBeBehindPool() bool { return (s.HidesHits || s.Postgres) && s.SizingCaveat == "" }

func (r *rereads) add(e event, depth int) {
	for int(e.client) >= len(r.latest) {
		r.latest = append(r.latest, [8]mapping.Tag{})
	}
	const near = 64 // blocks
	recent := &r.latest[e.client]
	before := &recent[e.tag.Relation%uint32(len(recent))]
	if depth != absent && (before.RelFile != e.tag.RelFile || e.tag.Block-before.Block > near) {
		r.byDepth[bits.Len(uint(depth))]++
	}
	if depth != absent {
		r.all++
	}
	*before = e.tag
}

// hiddenDepth returns a power of two within which reads are far fewer than from there
// to its double, or 0. The pool had so many frames, within a factor of two.
func (r *rereads) hiddenDepth() (depth int) {
	const farFewer = 2
	enough := max(100, r.all/50) // A scan's own jumps are fewer.
	const least = 16             // One descent of an index comes back to its root within a few pages.
	within := r.byDepth[0]
	for i, beyond := range r.byDepth[1:] {
		switch {
		case 1<<i >= least && beyond >= enough && beyond > farFewer*within:
			depth = 1 << i
		case depth > 0:
			return depth
		}
		within += beyond
	}
	return depth
}
