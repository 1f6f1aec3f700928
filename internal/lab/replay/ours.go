package replay

import (
	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A ring is the frames that a scan reuses in turn.
type ring struct {
	frames []mapping.Slot
	next   int
}

// oldest returns the frame to reuse, once the ring has so many.
func (r *ring) oldest(size int) (mapping.Slot, bool) {
	if len(r.frames) < size {
		return mapping.NoSlot, false
	}
	return r.frames[r.next], true
}

// adopt puts the frame in the place of the oldest.
func (r *ring) adopt(frame mapping.Slot, size int) {
	if len(r.frames) < size {
		r.frames = append(r.frames, frame)
		return
	}
	r.frames[r.next], r.next = frame, (r.next+1)%size
}

// simulated is one of bufpool's policies. A recording does not tell its rings
// apart, so they are played as one, of the default size.
type simulated struct {
	*pool
	simulator *policy.Simulator
	hashes    []uint64
	unused    []bool // by frame: prefetched, and not used yet
	ring      ring
}

func ours(newPolicy policy.Constructor) func(*pool) replacer {
	return func(p *pool) replacer {
		frames := len(p.pageIn)
		s := &simulated{pool: p, hashes: p.trace.hashes(), unused: make([]bool, frames)}
		s.simulator = policy.NewSimulator(newPolicy, frames)
		return s
	}
}

func creates(kind trace.Kind) bool { return kind == trace.Create || kind == trace.RingCreate }

func origin(kind trace.Kind) policy.Origin {
	switch kind {
	case trace.RingRead, trace.RingCreate:
		return policy.Scanned
	case trace.Prefetch:
		return policy.Prefetched
	default:
		return policy.Demanded
	}
}

func (s *simulated) preload(pages []uint32) (sum uint32) {
	for _, page := range pages {
		sum += uint32(s.hashes[page])
	}
	return sum
}

func (s *simulated) hit(at int, frame mapping.Slot) {
	switch why := origin(s.trace.Kind(at)); {
	case why == policy.Prefetched:
	case s.trace.Kinds != nil && s.unused[frame]:
		s.unused[frame] = false
		s.simulator.Admit(frame, s.hashes[s.trace.Refs[at]], why)
	case why == policy.Demanded:
		s.simulator.Hit(frame)
	}
}

func (s *simulated) miss(at int, bank []mapping.Slot) mapping.Slot {
	hash, why, size := s.hashes[s.trace.Refs[at]], origin(s.trace.Kind(at)), max(2, min(32, s.frames/8))
	frame, full := s.ring.oldest(size)
	recycled := why == policy.Scanned && full && len(bank) == 0 && s.pageIn[frame] != noPage && s.simulator.Recycle(frame, hash)
	if !recycled {
		frame, _ = s.simulator.Miss(hash, why, bank)
	}
	if why == policy.Scanned {
		s.ring.adopt(frame, size)
	}
	s.unused[frame] = why == policy.Prefetched
	return frame
}

func (s *simulated) drop(_ int, frame mapping.Slot) { s.simulator.Drop(frame) }
