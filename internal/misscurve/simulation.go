package misscurve

import (
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// The sizes are a quarter, half, one, two and four times the pool's.
const (
	sizes = 5
	own   = 2 // the index of the pool's size
)

func sizeAt(i, frames int) int { return max(frames<<i>>own, 1) }

// The miniature of the pool's own size has one frame in framesPerSampled, within limits.
// Fewer frames would cost accuracy, and more would cost memory.
const (
	framesPerSampled = 16
	minMiniature     = 512
	maxMiniature     = 1024
)

// A Kind is what a reference does to a pool.
type Kind uint8

// The kinds. Only Fetch and Prewarm can be misses.
const (
	Fetch    Kind = iota
	Create        // uses the page, and never reads it
	Prefetch      // brings it in, and does not use it
	Prewarm       // reads it, if a frame is empty
	Drop
)

// A Ref is a reference to a page.
type Ref struct {
	Key  key.Words // with its padding cleared
	Kind Kind
	Ring bool // it came through one
	Hit  bool // the real pool had the page
	// Failed says that the real pool's read did not bring the page in. Nor would that of
	// another size, but one that has the page needs no read.
	Failed bool
}

func (r *Ref) origin() policy.Origin {
	switch {
	case r.Kind == Prefetch:
		return policy.Prefetched
	case r.Ring:
		return policy.Scanned
	}
	return policy.Demanded
}

// A simulation plays the references to the sampled pages through a miniature of each size.
type simulation struct {
	rate       float64 // the share of all pages that is sampled
	miniatures [sizes]miniature
	pages      map[uint64]*page
	spare      []*page
	misses     [sizes]int64
}

// A page is one that some miniature holds.
type page struct {
	hash  uint64
	slots [sizes]uint16 // plus one, or zero where it is absent
	hits  uint8         // that were observed in the epoch
	epoch uint32
}

func newSimulation(newPolicy policy.Constructor, frames int) *simulation {
	scaled := frames
	if frames > minMiniature {
		// A multiple of four, so that every size is scaled alike.
		scaled = min(max(frames/framesPerSampled, minMiniature), maxMiniature) &^ 3
	}
	s := &simulation{rate: float64(scaled) / float64(frames), pages: make(map[uint64]*page)}
	for i := range s.miniatures {
		s.miniatures[i] = newMiniature(newPolicy, sizeAt(i, scaled))
	}
	return s
}

// play counts each miss weight times. It returns the page, which is good until the next call.
func (s *simulation) play(ref Ref, weight int64) *page {
	pg := s.page(policy.Hash(ref.Key))
	for i := range s.miniatures {
		m := &s.miniatures[i]
		if ref.Failed && pg.slots[i] != 0 {
			s.takeBack(i, pg)
		}
		switch slot := mapping.Slot(pg.slots[i]) - 1; {
		case pg.slots[i] == 0:
			if m.accepts(ref.Kind) {
				s.miss(i, pg, ref, weight)
			}
		case ref.Kind == Drop:
			s.drop(i, pg)
		case ref.Kind == Fetch || ref.Kind == Create:
			m.use(slot, ref)
		}
	}
	s.forgetIfAbsent(pg)
	return pg
}

func (s *simulation) miss(i int, pg *page, ref Ref, weight int64) {
	m := &s.miniatures[i]
	// After a Resize the pool is warm and the miniatures are not. Until one has been
	// filled, it is taken to have had whatever the pool has.
	if ref.Kind == Prewarm || ref.Kind == Fetch && (!ref.Hit || m.admitted >= int64(len(m.frames))) {
		s.misses[i] += weight
	}
	slot, evicted := m.admit(pg, ref)
	pg.slots[i] = uint16(slot + 1)
	if evicted != nil {
		evicted.slots[i] = 0
		s.forgetIfAbsent(evicted)
	}
	if ref.Failed {
		s.drop(i, pg)
	}
}

// takeBack undoes a Prefetch or a Prewarm of a page that is yet to be used. Unlike a fetch,
// they are played before their read.
func (s *simulation) takeBack(i int, pg *page) {
	switch f := s.miniatures[i].frames[pg.slots[i]-1]; {
	case f.prewarmed:
		s.misses[i]--
		s.drop(i, pg)
	case f.origin == policy.Prefetched:
		s.drop(i, pg)
	}
}

func (s *simulation) drop(i int, pg *page) {
	s.miniatures[i].drop(mapping.Slot(pg.slots[i]) - 1)
	pg.slots[i] = 0
}

func (s *simulation) page(hash uint64) *page {
	pg := s.pages[hash]
	if pg != nil {
		return pg
	}
	if last := len(s.spare) - 1; last >= 0 {
		pg, s.spare = s.spare[last], s.spare[:last]
	} else {
		pg = new(page)
	}
	*pg = page{hash: hash}
	s.pages[hash] = pg
	return pg
}

func (s *simulation) forgetIfAbsent(pg *page) {
	if pg.slots == [sizes]uint16{} {
		delete(s.pages, pg.hash)
		s.spare = append(s.spare, pg)
	}
}
