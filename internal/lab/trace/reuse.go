package trace

import (
	"math/bits"

	"github.com/bufmap/bufmap/mapping"
)

// reuseDistances detects that a trace was taken behind a pool, and estimates that
// pool's size. A read's reuse distance is its page's depth in the LRU order. In a
// whole trace short distances are at least as common as long ones. A pool absorbs the
// short ones, so what it misses has almost none below its size.
type reuseDistances struct {
	// byDepth counts the reads by the number of bits in their distance. It leaves out
	// sequential reads, since a repeated scan has long distances even with no pool.
	byDepth [bits.UintSize + 1]int64
	all     int64 // the reads that have a distance, sequential ones included
	// latest has each client's last read of a few relations, such as a table and its index.
	latest [][8]mapping.Tag
}

// mayBeBehindPool is true of the formats that a user takes from an engine. A published
// disk trace was taken behind a pool too, but nobody can take it again.
func (s *Summary) mayBeBehindPool() bool { return (s.HidesHits || s.Postgres) && s.SizingCaveat == "" }

func (r *reuseDistances) add(e event, depth int) {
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

// hiddenDepth returns a power of two d such that distances below d are far fewer than
// those from d to 2d, or 0 if there is none.
func (r *reuseDistances) hiddenDepth() (depth int) {
	const farFewer = 2
	enough := max(100, r.all/50) // Fewer could be just the restarts of scans.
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
