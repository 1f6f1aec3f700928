package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// ErrTooSlow means that a table would take minutes over a script.
var ErrTooSlow = errors.New("too slow at this size")

// A Cell is one table under one script.
type Cell[K comparable] struct {
	Strategy Strategy[K]
	// Params is completed with the Capacity and the sharing that the script needs.
	Params Params[K]
	Script *Script[K]
	// Patient waits for a table however slow it is.
	Patient bool
}

// A Player plays a cell's script.
type Player[K comparable] struct {
	cell    Cell[K]
	ctx     context.Context
	table   mapping.Mapper[K]
	cursors []Cursor
	// refused is set once the table has answered Full, which excuses its misses.
	refused atomic.Bool
	// paused is the time spent off the clock.
	paused time.Duration

	// Census is the outcome of the first pass.
	Census
}

// A Census counts what one pass of a script did, and the table that it left.
type Census struct {
	// Lookups counts the lookups, and Misses those that missed. Refused counts
	// those that missed only because the table had refused the key.
	Lookups, Misses, Refused int64
	// Inserts counts the inserts, with those of the preload, and Full those that were refused.
	Inserts, Full int64
	BytesPerEntry float64
	// Stats is nil for a table that gives none.
	Stats *mapping.Stats
}

// NewPlayer makes the cell's table and plays the script through once. That
// checks the table, takes its census, and wears it in.
func NewPlayer[K comparable](ctx context.Context, c Cell[K]) (_ *Player[K], err error) {
	defer Recover(&err)
	s := c.Script
	c.Params.Shared = c.Params.Shared || len(s.Parts) > 1
	if c.Params.Capacity == 0 && (s.Ending != Renew || c.Strategy.Has(Fixed)) {
		c.Params.Capacity = s.Entries
	}
	p := &Player[K]{cell: c, ctx: ctx, cursors: make([]Cursor, len(s.Parts))}

	// Someone else's table may not say what it holds, so the heap is weighed.
	weigh := func() int64 { return 0 }
	if c.Strategy.Has(Foreign | Outside) {
		weigh = LiveHeap
	}
	before := weigh()
	slowOnce, slowEachRound := 5*time.Microsecond, time.Microsecond
	if c.Patient {
		slowOnce, slowEachRound = 0, 0
	} else if s.Ending == Loop {
		slowEachRound = slowOnce // A round takes only a piece of it.
	}
	table, err := c.Strategy.New(c.Params)
	if err != nil {
		return nil, err
	}
	if p.table = table; c.Strategy.Has(Outside) {
		p.table = Audit(table)
	}
	if err := p.count(slowOnce, slowEachRound); err != nil {
		return nil, err
	}
	entries := p.table.Len()
	p.table = table // The audit's model is not to be weighed or timed.
	bytes := weigh() - before
	if stats, ok := mapping.StatsOf(p.table); ok {
		p.Stats, bytes = &stats, cmp.Or(stats.Bytes, bytes)
	}
	p.BytesPerEntry = float64(max(0, bytes)) / float64(max(1, entries))
	return p, nil
}

// count plays the first pass, one part after another, for the census.
func (p *Player[K]) count(slowOnce, slowEachRound time.Duration) error {
	p.table, p.Inserts = fullCounter[K]{p.table, &p.Full}, int64(len(p.cell.Script.Preload))
	if _, err := p.playWatched(p.cell.Script.Preload, slowOnce); err != nil {
		return err
	}
	for _, ops := range p.cell.Script.Parts {
		refused, err := p.playWatched(ops, slowEachRound)
		if err != nil {
			return err
		}
		p.Refused, p.Misses = p.Refused+refused, p.Misses+refused
		for _, op := range ops {
			switch op.Verb {
			case Insert:
				p.Inserts++
			case Lookup:
				p.Lookups++
				if op.Slot == mapping.NoSlot {
					p.Misses++
				}
			}
		}
	}
	return nil
}

// A fullCounter counts the inserts that its table refuses.
type fullCounter[K comparable] struct {
	mapping.Mapper[K]
	full *int64
}

func (c fullCounter[K]) Insert(key K, slot mapping.Slot) (mapping.Slot, mapping.Outcome) {
	slot, outcome := c.Mapper.Insert(key, slot)
	if outcome == mapping.Full {
		*c.full++
	}
	return slot, outcome
}

// LiveHeap returns the bytes that are reachable.
func LiveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only demotes what sync.Pools hold.
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// restart makes the table ready for another pass, off the clock.
func (p *Player[K]) restart() (err error) {
	defer Recover(&err)
	defer func(start time.Duration) { p.paused += measure.Now() - start }(measure.Now())
	if p.cell.Script.Ending == Renew {
		p.table, err = p.cell.Strategy.New(p.cell.Params)
	} else {
		for key := range p.table.All() {
			p.table.Delete(key)
		}
		if n := p.table.Len(); n != 0 {
			err = fmt.Errorf("wrong result: Len is %d after deleting each key that All yields (rule 4)", n)
		}
	}
	if err == nil {
		_, err = p.playWatched(p.cell.Script.Preload, 0)
	}
	return err
}

// Contestant returns the player as something to time.
func (p *Player[K]) Contestant(name string) measure.Contestant {
	return measure.Contestant{
		Name:   name,
		Run:    p.run,
		WarmUp: p.cell.Script.WarmUp(),
		Clock:  func() time.Duration { return measure.Now() - p.paused },
	}
}

func (p *Player[K]) run(n int) (done int, err error) {
	parts := p.cell.Script.Parts
	if p.cell.Script.Ending == Loop {
		return p.together(p.playOn, n)
	}
	// The start of a pass is unlike its end, so only whole passes are timed.
	pass := func(part, _ int) error {
		_, err := p.playWatched(parts[part], 0)
		return err
	}
	for done < n && err == nil {
		if err = p.restart(); err == nil {
			_, err = p.together(pass, 1)
		}
		for _, ops := range parts {
			done += len(ops)
		}
	}
	return done, err
}

// together shares n operations among the parts' goroutines. It returns at the first
// error, since a table that panics under its own lock never lets the others end.
func (p *Player[K]) together(play func(part, n int) error, n int) (int, error) {
	parts := len(p.cell.Script.Parts)
	if parts == 1 {
		return n, play(0, n)
	}
	done, ended := 0, make(chan error, parts+1)
	go func() {
		done, _ = measure.Parallel(parts, func(part, n int) error {
			if err := Guard(func() error { return play(part, n) }); err != nil {
				ended <- err
			}
			return nil
		})(n)
		ended <- nil
	}()
	if err := <-ended; err != nil {
		return 0, err
	}
	return done, nil
}

// playOn plays the next n operations of a looping part.
func (p *Player[K]) playOn(part, n int) (err error) {
	defer Recover(&err)
	ops := p.cell.Script.Parts[part]
	return p.cursors[part].Advance(len(ops), n, func(from, to int) error {
		_, err := p.play(ops[from:to])
		return err
	})
}

// pieceOps is the number of operations between two looks at the context.
const pieceOps = 2048

// playWatched plays in pieces, between which it can be interrupted. Unless slowOp
// is zero, it gives up on a table whose operations take longer than that, piece
// after piece, with far to go.
func (p *Player[K]) playWatched(ops []Op[K], slowOp time.Duration) (refused int64, err error) {
	defer Recover(&err)
	const (
		slowPieces = 4
		// grace outlasts the page faults of a new table, which slow any.
		grace = time.Second
	)
	for slow, began := 0, time.Now(); len(ops) > 0; {
		if err := p.ctx.Err(); err != nil {
			return 0, err
		}
		n, start := min(pieceOps, len(ops)), time.Now()
		lost, err := p.play(ops[:n])
		if err != nil {
			return 0, err
		}
		ops, refused = ops[n:], refused+lost
		each := time.Since(start) / time.Duration(n)
		if slowOp == 0 || each < slowOp || each*time.Duration(len(ops)) < grace || time.Since(began) < grace {
			slow = 0
		} else if slow++; slow == slowPieces {
			return 0, fmt.Errorf("%w: %v an operation", ErrTooSlow, each)
		}
	}
	return refused, nil
}

// play is the timed loop. It returns the number of lookups that missed a refused
// key.
func (p *Player[K]) play(ops []Op[K]) (refused int64, err error) {
	table := p.table
	for i := range ops {
		var got mapping.Slot
		switch op := &ops[i]; op.Verb {
		case Lookup:
			got, _ = table.Lookup(op.Key)
		case Insert:
			var outcome mapping.Outcome
			if got, outcome = table.Insert(op.Key, op.Slot); outcome == mapping.Full && !p.refused.Load() {
				p.refused.Store(true)
			}
		case Delete:
			got, _ = table.Delete(op.Key)
		}
		if op := &ops[i]; got != op.Slot {
			if got != mapping.NoSlot || !p.refused.Load() {
				return 0, fmt.Errorf("wrong result for key %v: %s, where %s is right", op.Key, slotName(got), slotName(op.Slot))
			}
			if op.Verb == Lookup {
				refused++
			}
		}
	}
	return refused, nil
}
