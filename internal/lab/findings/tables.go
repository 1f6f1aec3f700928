package findings

import (
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
)

// A Table is a strategy with its parameters and script, entered in a race.
type Table[K comparable] struct {
	Name, Strategy string
	Params         matrix.Params[K]
	Script         *matrix.Script[K]
	Published      report.Published
}

// A TableResult is a table's time and shape.
type TableResult struct {
	measure.Timing
	mapping.Stats
}

// AverageChain is the mean length of a chain.
func (r TableResult) AverageChain() float64 { return float64(r.TotalChain) / float64(r.Members) }

// Load is the entries for each bucket.
func (r TableResult) Load() float64 { return float64(r.Members) / float64(r.Size) }

// RaceTables times the tables in the same rounds, and records their shapes
// beside their times.
func RaceTables[K comparable](l *Lab, name string, tables ...Table[K]) ([]TableResult, error) {
	entrants, results := make([]Entrant, len(tables)), make([]TableResult, len(tables))
	for i, t := range tables {
		strategy, err := matrix.FindStrategy[K](t.Strategy)
		if err != nil {
			return nil, err
		}
		t.Params.Seed = l.Seed
		player, err := matrix.NewPlayer(l.Ctx, matrix.Cell[K]{Strategy: strategy, Params: t.Params, Script: t.Script, Patient: true})
		if err != nil {
			return nil, err
		}
		r := &results[i]
		r.Stats = *player.Stats
		entrants[i] = Entrant{player.Contestant(t.Name), t.Published, func() []report.Count {
			return []report.Count{
				{Key: "load", Value: r.Load()},
				{Key: "avg_chain", Value: r.AverageChain()},
				{Key: "max_chain", Value: float64(r.MaxChain)},
			}
		}}
	}
	timings, err := l.Race(name, entrants...)
	for i, t := range timings {
		results[i].Timing = t
	}
	return results, err
}
