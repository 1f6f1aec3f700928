package replay

import (
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// postgres is the pool's clock with the server's rule for scans. A scan of more than
// a quarter of the pool gets a ring. Its hits raise no usage count above 1, and its
// misses reuse the ring's oldest frame unless that has a higher count.
type postgres struct {
	*pool
	simulator *policy.Simulator
	clock     policy.Policy
	// shared is set for a frame whose count a hit has raised above 1. The hand seldom
	// comes by within one turn of a ring.
	shared   []bool
	scans    scans
	rings    map[uint32]*ring // by scan, until it ends
	ringSize int
}

func (v Version) newPostgres(p *pool) replacer {
	pg := &postgres{
		pool: p, shared: make([]bool, len(p.pageIn)),
		scans: p.trace.scans(), rings: map[uint32]*ring{}, ringSize: v.ringSize(p.frames),
	}
	pg.simulator = policy.NewSimulator(func(frames, most int, status func(mapping.Slot) policy.Status) policy.Policy {
		pg.clock = policy.NewClock(frames, most, status)
		return pg.clock
	}, len(p.pageIn))
	return pg
}

// A scan has a ring if it is longer than one in ringShare of the pool's frames.
const ringShare = 4

// Ringless returns the fewest frames with which no scan of the trace has a ring.
func (t *Trace) Ringless() (frames int64) {
	for _, r := range t.scans().runs {
		frames = max(frames, ringShare*r.tableSize)
	}
	return frames
}

// ringAt returns the ring that an event goes through, or nil.
func (pg *postgres) ringAt(at int) *ring {
	n := pg.scans.of[at]
	scan := &pg.scans.runs[n]
	if scan.tableSize <= int64(pg.frames/ringShare) || pg.ringSize == 0 {
		return nil
	}
	r := pg.rings[n]
	if r == nil {
		r = new(ring)
		pg.rings[n] = r
	}
	if uint32(at) == scan.last {
		delete(pg.rings, n)
	}
	return r
}

func (pg *postgres) hit(at int, frame mapping.Slot) {
	if cold := pg.clock.Cold(frame); pg.ringAt(at) == nil || cold {
		pg.simulator.Hit(frame)
		pg.shared[frame] = !cold
	}
}

func (pg *postgres) miss(at int, bank []mapping.Slot) (frame mapping.Slot) {
	const hash = 0 // The clock has no use for one.
	r, reuse := pg.ringAt(at), false
	if r != nil && len(bank) == 0 {
		frame, reuse = r.oldest(pg.ringSize)
		reuse = reuse && pg.pageIn[frame] != noPage && (!pg.shared[frame] || pg.clock.Cold(frame))
	}
	if reuse {
		pg.simulator.Admit(frame, hash, policy.Demanded)
	} else {
		frame, _ = pg.simulator.Miss(hash, policy.Demanded, bank)
	}
	if r != nil {
		r.adopt(frame, pg.ringSize)
	}
	pg.shared[frame] = false
	return frame
}

func (pg *postgres) drop(_ int, frame mapping.Slot) { pg.simulator.Drop(frame) }
