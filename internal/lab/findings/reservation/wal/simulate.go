package wal

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lwlock"
)

// Effort is what [Simulate] counted.
type Effort struct {
	Reservations int64
	// Writes counts changes to shared words, and HottestLineWrites those in the
	// cache line that had the most. They are found by comparing the words before
	// and after each step.
	Writes, HottestLineWrites int64
	// Probes counts the slots of the link table that were tried or looked at.
	Probes int64
	// Retries counts the steps that failed and had to be taken again: the spinlock
	// was taken, the link had not come, or its slots were full.
	Retries int64
}

// Simulate counts what reserving costs when every insertion lock's holder has a
// core and does nothing else, which a small machine cannot show by running them.
// One goroutine plays them all on the real reserver: in each round each takes one
// step, in a seeded random order, so the counts depend on the arguments alone. A
// step is a try at the spinlock, the work under it, the add, or a try at the table.
// It counts events, not their cost.
func Simulate(c Config, payload int, seed uint64) (Effort, error) {
	c, err := c.resolve()
	if err != nil {
		return Effort{}, err
	}
	if err := errtext.InRange("wal: the payload's length", payload, 0, MaxPayload); err != nil {
		return Effort{}, err
	}
	s := simulation{space: newReserver(c, Tail{End: First}).(steppable), size: uint32(HeaderSize + payload)}
	s.seen = s.space.appendLines(nil)
	s.writes = make([]int64, len(s.seen))

	rng, appenders := rand.New(rand.NewPCG(seed, 0)), make([]pending, c.Locks)
	for s.Reservations < simulatedReservations {
		for _, i := range rng.Perm(len(appenders)) {
			if err := s.step(&appenders[i]); err != nil {
				return Effort{}, err
			}
		}
	}
	s.HottestLineWrites = slices.Max(s.writes)
	return s.Effort, nil
}

const simulatedReservations = 2 * maxLocks

// A line is the words of one cache line.
type line [lwlock.CacheLine / 8]uint64

// A steppable reserver can stop wherever another appender could come between.
type steppable interface {
	// step takes p's next step, and reports whether its span is now complete.
	step(p *pending, size uint32, e *Effort) bool
	// appendLines appends the shared words as they stand.
	appendLines(dst []line) []line
}

// pending is a reservation under way.
type pending struct {
	span
	locked, put, taken bool
}

type simulation struct {
	Effort
	space       steppable
	size        uint32
	seen, spare []line
	writes      []int64 // by line
}

// step counts writes by comparing the shared words before and after.
func (s *simulation) step(p *pending) error {
	done := s.space.step(p, s.size, &s.Effort)
	now := s.space.appendLines(s.spare[:0])
	for i := range now {
		for word := range now[i] {
			if now[i][word] != s.seen[i][word] {
				s.Writes++
				s.writes[i]++
			}
		}
	}
	s.seen, s.spare = now, s.seen
	if !done {
		return nil
	}
	if p.start != First && p.prev != p.start-Position(s.size) {
		return fmt.Errorf("wal: the record at %d was told that it follows one at %d", p.start, p.prev)
	}
	s.Reservations++
	*p = pending{}
	return nil
}

func (r *spinReserver) step(p *pending, size uint32, e *Effort) bool {
	if p.locked {
		p.span = r.advance(size)
		r.lock.Unlock()
		return true
	}
	if p.locked = r.lock.TryLock(); !p.locked {
		e.Retries++
	}
	return false
}

func (r *spinReserver) appendLines(dst []line) []line {
	var held uint64 = 1
	if r.lock.TryLock() {
		r.lock.Unlock()
		held = 0
	}
	return append(dst, line{held, uint64(r.last), uint64(r.end)})
}

func (r *linkReserver) step(p *pending, size uint32, e *Effort) bool {
	if p.end == 0 {
		p.start, p.end = r.advance(size)
		return false
	}
	var putProbes, takeProbes, prevSize uint32
	if !p.put {
		putProbes, p.put = r.links.put(p.end, size)
	}
	if !p.taken {
		prevSize, takeProbes, p.taken = r.links.take(p.start)
		p.prev = p.start - Position(prevSize)
	}
	e.Probes += int64(putProbes + takeProbes)
	if !p.put || !p.taken {
		e.Retries++
	}
	return p.put && p.taken
}

func (r *linkReserver) appendLines(dst []line) []line {
	dst = append(dst, line{r.end.Load()})
	for slots := range slices.Chunk(r.links.slots, len(line{})) {
		var l line
		for i := range slots {
			l[i] = slots[i].Load()
		}
		dst = append(dst, l)
	}
	return dst
}
