package replay

import (
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// postgres is the pool's clock with the server's rule for scans. A scan of more than
// a quarter of the pool gets a ring. Its hits raise no usage count above 1, and its
// misses reuse the ring's oldest frame unless that has a higher count. The new pages of
// a bulk write go through a ring in the same way.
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
	// bulkRings is nil unless new pages are taken for bulk writes.
	bulkRings map[writer]*ring
}

// A writer is one process that extends one fork.
type writer struct {
	client uint32
	fork   mapping.Tag // with block 0
}

func (s Server) newPostgres(p *pool) replacer {
	pg := &postgres{
		pool: p, shared: make([]bool, len(p.pageIn)),
		scans: p.trace.scans(), rings: map[uint32]*ring{}, ringSize: s.Version.ringSize(p.frames),
	}
	if s.BulkWrites && bulkRingSize(p.frames) > 0 {
		pg.bulkRings = map[writer]*ring{}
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

// ringAt returns the ring that an event goes through, or nil, and that ring's size.
func (pg *postgres) ringAt(at int) (r *ring, size int) {
	if r := pg.bulkRingAt(at); r != nil {
		return r, bulkRingSize(pg.frames)
	}
	return pg.scanRingAt(at), pg.ringSize
}

// bulkRingAt returns the ring of a new page. A bulk write does not read the table that it
// extends, so a read starts the writer's ring afresh. That keeps the ring of an index,
// which is read as it grows, from ever filling.
func (pg *postgres) bulkRingAt(at int) *ring {
	if pg.bulkRings == nil {
		return nil
	}
	w := writer{pg.trace.Client(at), pg.trace.Tags[pg.trace.Refs[at]]}
	w.fork.Block = 0
	if !creates(pg.trace.Kind(at)) {
		delete(pg.bulkRings, w)
		return nil
	}
	if pg.bulkRings[w] == nil {
		pg.bulkRings[w] = new(ring)
	}
	return pg.bulkRings[w]
}

func (pg *postgres) scanRingAt(at int) *ring {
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
	r, _ := pg.ringAt(at)
	if cold := pg.clock.Cold(frame); r == nil || cold {
		pg.simulator.Hit(frame)
		pg.shared[frame] = !cold
	}
}

func (pg *postgres) miss(at int, bank []mapping.Slot) (frame mapping.Slot) {
	const hash = 0 // The clock has no use for one.
	r, size := pg.ringAt(at)
	reuse := false
	if r != nil && len(bank) == 0 {
		frame, reuse = r.oldest(size)
		reuse = reuse && pg.pageIn[frame] != noPage && (!pg.shared[frame] || pg.clock.Cold(frame))
	}
	if reuse {
		pg.simulator.Admit(frame, hash, policy.Demanded)
	} else {
		frame, _ = pg.simulator.Miss(hash, policy.Demanded, bank)
	}
	pg.shared[frame] = false
	switch {
	case r != nil:
		r.adopt(frame, size)
	case pg.trace.HidesHits && creates(pg.trace.Kind(at)):
		// An INSERT pins a new page once for each row, which takes its usage count from 1 to
		// the ceiling of 5. A trace of system calls lacks those hits.
		for range 4 {
			pg.hit(at, frame)
		}
	}
	return frame
}

func (pg *postgres) drop(_ int, frame mapping.Slot) { pg.simulator.Drop(frame) }
