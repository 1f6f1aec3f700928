package smgr

import (
	"context"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
)

type (
	key = mapping.RelFileBackend
	// A Script is a load on a table of open relations.
	Script = matrix.Script[key]
)

// Capacity is the size that PostgreSQL creates its table of open relations with.
const Capacity = 400

// relationsFor returns the relations that the thread had open with so many
// partitions: a heap and an index for each, and some catalogs.
func relationsFor(partitions int) int { return 2*partitions + recoveryCatalogs }

// relations generates a workload on relation keys.
func relations(l *findings.Lab, workload string, entries int) *Script {
	w, err := matrix.FindWorkload(workload)
	if err != nil {
		panic(err)
	}
	return matrix.Generate[key](w, matrix.Shape{Entries: entries, Goroutines: 1, Seed: l.Seed})
}

// A table is filled and ready to be timed.
type table struct {
	measure.Contestant
	shape
}

type shape mapping.Stats

func (s shape) averageChain() float64 { return float64(s.TotalChain) / float64(s.Members) }
func (s shape) load() float64         { return float64(s.Members) / float64(s.Size) }

// A design is a kind of table, with its hash.
type design struct {
	name  string
	build func(context.Context, *Script) (table, error)
	// seconds is the thread's time, or zero.
	seconds float64
}

func (d design) published(seconds float64) design {
	d.seconds = seconds
	return d
}

// strategy makes one of our tables as PostgreSQL's storage manager makes its own:
// small, and left to grow. A nonzero fill turns early growth off.
func strategy(name, strategy, hash string, fill float64) design {
	return design{name: name, build: func(ctx context.Context, script *Script) (table, error) {
		s, err := matrix.FindStrategy[key](strategy)
		if err != nil {
			return table{}, err
		}
		h, err := matrix.FindHash[key](hash)
		if err != nil {
			return table{}, err
		}
		params := matrix.Params[key]{Capacity: Capacity, Hash: h.Func, Fill: fill, FillOnly: fill != 0}
		player, err := matrix.NewPlayer(ctx, matrix.Cell[key]{Strategy: s, Params: params, Script: script, Patient: true})
		if err != nil {
			return table{}, err
		}
		return table{player.Contestant(name), shape(*player.Stats)}, nil
	}}
}

// hashed is robinhood, under the name of its hash.
func hashed(hash string) design { return strategy(hash, "robinhood", hash, 0) }

// A result is a table's time and shape.
type result struct {
	measure.Timing
	shape
}

// race times the designs on one script.
func race(l *findings.Lab, name string, s *Script, designs ...design) ([]result, error) {
	return raceEach(l, name, func(int) *Script { return s }, designs)
}

// raceEach times the designs in the same rounds, each on a script of its own.
func raceEach(l *findings.Lab, name string, script func(design int) *Script, designs []design) ([]result, error) {
	c := comparison{l.Ctx, script, designs, make([]result, len(designs))}
	entrants, err := c.entrants()
	if err != nil {
		return nil, err
	}
	return c.timed(l.Race(name, entrants...))
}

// raceCopies is race on several copies of each table.
func raceCopies(l *findings.Lab, name string, s *Script, designs ...design) ([]result, error) {
	c := comparison{l.Ctx, func(int) *Script { return s }, designs, make([]result, len(designs))}
	return c.timed(l.RaceCopies(name, 1, c.entrants))
}

// A comparison is the designs of one race, and their results.
type comparison struct {
	ctx     context.Context
	script  func(design int) *Script
	designs []design
	results []result
}

// entrants builds a table of each design, and records its shape.
func (c comparison) entrants() ([]findings.Entrant, error) {
	entrants := make([]findings.Entrant, len(c.designs))
	for i, d := range c.designs {
		t, err := d.build(c.ctx, c.script(i))
		if err != nil {
			return nil, err
		}
		c.results[i].shape = t.shape
		entrants[i] = findings.Entrant{Contestant: t.Contestant, Published: findings.Seconds(d.seconds),
			Counts: func() []report.Count { return findings.ShapeCounts(mapping.Stats(t.shape)) }}
	}
	return entrants, nil
}

func (c comparison) timed(timings []measure.Timing, err error) ([]result, error) {
	for i, t := range timings {
		c.results[i].Timing = t
	}
	return c.results, err
}

func speedup(fast, slow result) float64 { return findings.Speedup(fast.Timing, slow.Timing) }
