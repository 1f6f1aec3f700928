package findings

import (
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
)

// A table is a strategy with its parameters and script, entered in a race.
type table[K comparable] struct {
	name, strategy string
	params         matrix.Params[K]
	script         *matrix.Script[K]
	published      report.Published
}

// A tableResult is a table's time and shape.
type tableResult struct {
	measure.Timing
	mapping.Stats
}

func (r tableResult) averageChain() float64 { return float64(r.TotalChain) / float64(r.Members) }
func (r tableResult) load() float64         { return float64(r.Members) / float64(r.Size) }

// raceTables times the tables in the same rounds, and records their shapes
// beside their times.
func raceTables[K comparable](l *lab, name string, tables ...table[K]) ([]tableResult, error) {
	entrants, results := make([]entrant, len(tables)), make([]tableResult, len(tables))
	for i, t := range tables {
		strategy, err := matrix.FindStrategy[K](t.strategy)
		if err != nil {
			return nil, err
		}
		t.params.Seed = l.Seed
		player, err := matrix.NewPlayer(l.ctx, matrix.Cell[K]{Strategy: strategy, Params: t.params, Script: t.script, Patient: true})
		if err != nil {
			return nil, err
		}
		r := &results[i]
		r.Stats = *player.Stats
		entrants[i] = entrant{player.Contestant(t.name), t.published, func() []report.Count {
			return []report.Count{
				{Key: "load", Value: r.load()},
				{Key: "avg_chain", Value: r.averageChain()},
				{Key: "max_chain", Value: float64(r.MaxChain)},
			}
		}}
	}
	timings, err := l.race(name, entrants...)
	for i, t := range timings {
		results[i].Timing = t
	}
	return results, err
}

type (
	relationTable  = table[mapping.RelFileBackend]
	relationScript = matrix.Script[mapping.RelFileBackend]
)

// relationsFor returns the relations that the simplehash thread had open with so
// many partitions: a heap and an index for each, and some catalogs.
func relationsFor(partitions int) int { return 2*partitions + 32 }

// relations generates a workload on relation keys.
func (l *lab) relations(workload string, entries int) *relationScript {
	w, err := matrix.FindWorkload(workload)
	if err != nil {
		panic(err)
	}
	return matrix.Generate[mapping.RelFileBackend](w, matrix.Shape{Entries: entries, Goroutines: 1, Seed: l.Seed})
}

// smgrTable is a table as PostgreSQL's storage manager makes its own: small, and
// left to grow.
func smgrTable(name, strategy, hash string, s *relationScript, published float64) relationTable {
	h, err := matrix.FindHash[mapping.RelFileBackend](hash)
	if err != nil {
		panic(err)
	}
	t := relationTable{name: name, strategy: strategy, script: s}
	t.params.Capacity, t.params.Hash = recoveryCapacity, h.Func
	if published != 0 {
		t.published = seconds(published)
	}
	return t
}
