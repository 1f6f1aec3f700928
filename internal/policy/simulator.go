package policy

import "github.com/bufmap/bufmap/mapping"

// A Simulator is a pool without pages, for one goroutine. It makes the choices of
// a real one that has no background writer and no pins. Its user
// keeps the map from pages to frames.
type Simulator struct {
	policy  Policy
	usage   Usage
	frames  int
	hashes  []uint64       // by frame, for those used so far
	emptied []mapping.Slot // the last is used first
}

// NewSimulator returns an empty pool.
func NewSimulator(newPolicy Constructor, frames int) *Simulator {
	p := newPolicy(frames, frames, func(mapping.Slot) Status { return Clean })
	return &Simulator{policy: p, usage: p.Usage(), frames: frames}
}

// Hit notes a use of the frame's page. A hit through a ring is no use.
func (s *Simulator) Hit(frame mapping.Slot) { Touch(&s.usage, frame) }

// Miss gives a page a frame, and reports whether that evicted another. If bank is
// not empty the frame is one of it, as [Policy.Among] says.
func (s *Simulator) Miss(hash uint64, origin Origin, bank []mapping.Slot) (frame mapping.Slot, evicted bool) {
	switch last := len(s.emptied) - 1; {
	case len(bank) > 0:
		frame, evicted = s.policy.Among(bank, WriteFailed, origin), true
	case last >= 0:
		frame, s.emptied = s.emptied[last], s.emptied[:last]
	case len(s.hashes) < s.frames:
		frame, s.hashes = mapping.Slot(len(s.hashes)), append(s.hashes, 0)
	default:
		frame, _ = s.policy.Next(WriteFailed)
		evicted = true
	}
	if evicted {
		s.policy.Evict(frame, s.hashes[frame])
	}
	s.Admit(frame, hash, origin)
	return frame, evicted
}

// Recycle is a ring's miss, if the frame, which must hold a page, is still cold.
// It reports whether it was.
func (s *Simulator) Recycle(frame mapping.Slot, hash uint64) bool {
	if !s.policy.Cold(frame) {
		return false
	}
	s.policy.Evict(frame, s.hashes[frame])
	s.Admit(frame, hash, Scanned)
	return true
}

// Admit notes the first use of a page that was prefetched.
func (s *Simulator) Admit(frame mapping.Slot, hash uint64, origin Origin) {
	s.hashes[frame] = hash
	s.policy.Admit(frame, hash, origin)
}

// Drop empties the frame.
func (s *Simulator) Drop(frame mapping.Slot) {
	s.policy.Forget(frame)
	s.emptied = append(s.emptied, frame)
}
