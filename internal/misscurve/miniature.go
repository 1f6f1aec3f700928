package misscurve

import (
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// maxRingFrames bounds a miniature's one ring, which stands for all of the pool's. It
// grows only by the pages that are prefetched into it.
const maxRingFrames = 16

// A miniature is a pool of one size, scaled down as the sample is.
type miniature struct {
	policy     *policy.Simulator
	frames     []miniFrame
	admitted   int64          // pages so far
	empty      int            // frames
	prefetched int            // pages that are yet to be used
	ring       []mapping.Slot // hints: the frames that scans have finished with
}

type miniFrame struct {
	page      *page
	origin    policy.Origin
	prewarmed bool // and not used since
}

func newMiniature(newPolicy policy.Constructor, frames int) miniature {
	return miniature{policy: policy.NewSimulator(newPolicy, frames), frames: make([]miniFrame, frames), empty: frames}
}

// accepts reports whether a reference of the given kind brings in a page that is absent.
func (m *miniature) accepts(kind Kind) bool {
	const framesPerPrefetched = 4 // as in the pool
	switch kind {
	case Drop:
		return false
	case Prewarm:
		return m.empty > 0
	case Prefetch:
		return m.empty > 0 || m.prefetched*framesPerPrefetched < len(m.frames)
	}
	return true
}

// admit gives the page a frame, and returns that and the page that it held, if any.
func (m *miniature) admit(pg *page, ref Ref) (_ mapping.Slot, evicted *page) {
	slot, origin := mapping.NoSlot, ref.origin()
	if ref.Ring {
		slot = m.recycle(pg)
	}
	if slot == mapping.NoSlot {
		slot, _ = m.policy.Miss(pg.hash, origin, nil)
	} else if origin == policy.Prefetched {
		m.policy.Admit(slot, pg.hash, origin)
	}
	m.admitted++
	evicted = m.frames[slot].page
	m.set(slot, miniFrame{pg, origin, ref.Kind == Prewarm})
	return slot, evicted
}

// recycle admits the page to a frame of the ring, or returns NoSlot.
func (m *miniature) recycle(pg *page) mapping.Slot {
	for len(m.ring) > 0 {
		slot := m.ring[len(m.ring)-1]
		m.ring = m.ring[:len(m.ring)-1]
		if m.frames[slot].origin == policy.Scanned && m.policy.Recycle(slot, pg.hash) {
			return slot
		}
	}
	return mapping.NoSlot
}

// use is a hit.
func (m *miniature) use(slot mapping.Slot, ref Ref) {
	m.frames[slot].prewarmed = false
	if f := m.frames[slot]; f.origin == policy.Prefetched {
		m.policy.Admit(slot, f.page.hash, ref.origin())
		m.set(slot, miniFrame{page: f.page, origin: ref.origin()})
	} else if !ref.Ring {
		m.policy.Hit(slot)
	}
}

func (m *miniature) drop(slot mapping.Slot) {
	m.policy.Drop(slot)
	m.set(slot, miniFrame{})
}

// set changes what a frame holds, and keeps the counts and the ring in step.
func (m *miniature) set(slot mapping.Slot, f miniFrame) {
	m.count(m.frames[slot], -1)
	m.count(f, +1)
	m.frames[slot] = f
	if f.origin == policy.Scanned {
		m.ring = append(m.ring[:min(len(m.ring), maxRingFrames-1)], slot)
	}
}

func (m *miniature) count(f miniFrame, by int) {
	if f.page == nil {
		m.empty += by
	} else if f.origin == policy.Prefetched {
		m.prefetched += by
	}
}
