package wal

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lwlock"
)

// Effort is what a [Drill] counted.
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

// Drill counts what reserving costs when every insertion lock's holder has a
// core and does nothing else, which a small machine cannot show by running them.
// One goroutine plays them all on the real reserver: in each round each takes one
// step, in a seeded random order, so the counts depend on the arguments alone. A
// step is a try at the spinlock, the work under it, the add, or a try at the table.
// It counts events, not their cost.
func Drill(c Config, payload int, seed uint64) (Effort, error) {
	c, err := c.resolve()
	if err != nil {
		return Effort{}, err
	}
	if err := errtext.InRange("wal: the payload's length", payload, 0, MaxPayload); err != nil {
		return Effort{}, err
	}
	d := drill{space: newReserver(c, Tail{End: First}).(steppable), size: uint32(HeaderSize + payload)}
	d.seen = d.space.appendLines(nil)
	d.writes = make([]int64, len(d.seen))

	rng, crowd := rand.New(rand.NewPCG(seed, 0)), make([]trainee, c.Locks)
	for d.Reservations < drillReservations {
		for _, i := range rng.Perm(len(crowd)) {
			if err := d.step(&crowd[i]); err != nil {
				return Effort{}, err
			}
		}
	}
	d.HottestLineWrites = slices.Max(d.writes)
	return d.Effort, nil
}

const drillReservations = 2 * maxLocks

// A line is the words of one cache line.
type line [lwlock.CacheLine / 8]uint64

// A steppable reserver can stop wherever another appender could come between.
type steppable interface {
	// step takes t's next step, and reports whether its span is now complete.
	step(t *trainee, size uint32, e *Effort) bool
	// appendLines appends the shared words as they stand.
	appendLines(dst []line) []line
}

// A trainee is a reservation under way.
type trainee struct {
	span
	locked, put, taken bool
}

type drill struct {
	Effort
	space       steppable
	size        uint32
	seen, spare []line
	writes      []int64 // by line
}

// step counts writes by comparing the shared words before and after.
func (d *drill) step(t *trainee) error {
	done := d.space.step(t, d.size, &d.Effort)
	now := d.space.appendLines(d.spare[:0])
	for i := range now {
		for word := range now[i] {
			if now[i][word] != d.seen[i][word] {
				d.Writes++
				d.writes[i]++
			}
		}
	}
	d.seen, d.spare = now, d.seen
	if !done {
		return nil
	}
	if t.start != First && t.prev != t.start-Position(d.size) {
		return fmt.Errorf("wal: the record at %d was told that it follows one at %d", t.start, t.prev)
	}
	d.Reservations++
	*t = trainee{}
	return nil
}

func (r *spinReserver) step(t *trainee, size uint32, e *Effort) bool {
	if t.locked {
		t.span = r.advance(size)
		r.lock.Unlock()
		return true
	}
	if t.locked = r.lock.TryLock(); !t.locked {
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

func (r *linkReserver) step(t *trainee, size uint32, e *Effort) bool {
	if t.end == 0 {
		t.start, t.end = r.advance(size)
		return false
	}
	var putProbes, takeProbes, prevSize uint32
	if !t.put {
		putProbes, t.put = r.links.put(t.end, size)
	}
	if !t.taken {
		prevSize, takeProbes, t.taken = r.links.take(t.start)
		t.prev = t.start - Position(prevSize)
	}
	e.Probes += int64(putProbes + takeProbes)
	if !t.put || !t.taken {
		e.Retries++
	}
	return t.put && t.taken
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
