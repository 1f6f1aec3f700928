// Package benchmarks puts a mapper through the project's workloads.
//
// Its own benchmarks are the matrix of strategy, hash, key type, entries and
// workload, with Go's built-in map as the baseline:
//
//	go test -bench . ./benchmarks
//
// BenchmarkFill and BenchmarkBankSize repeat two of PostgreSQL's experiments, with
// chained beside robinhood and beside banked.
//
// [Run] gives a mapper of your own the same treatment. The workloads are those
// that "bufmap list" shows. Keys are generated from a fixed seed before the
// clock starts, every result is checked, and a time is for one lookup, insert or
// delete through the Mapper interface.
package benchmarks

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// A Key is a key type for which the workloads can make keys.
type Key interface {
	mapping.Tag | mapping.RelFileBackend | uint64
}

// Config describes a mapper to [Run].
type Config[K Key] struct {
	// Name is the mapper's name in the results ("custom"). It must differ from
	// "optimistic" and "builtin", which stand beside it, and have no slash.
	Name string
	// New returns an empty mapper for the given number of entries, as the New of
	// conformance.Config does. Run always passes a nil hash. The workload that
	// grows a table passes a capacity of 0, unless such a table refuses keys.
	New func(capacity int, hash func(K) uint64) (mapping.Mapper[K], error)
	// Entries lists the table sizes to try (2,032 and 131,072).
	Entries []int
}

// Run benchmarks the mapper on every workload at every size, beside the default
// strategy and the built-in map. Results are named for benchstat, which puts the
// three side by side with -col /strategy:
//
//	strategy=custom/hash=default/entries=2032/key=page/workload=hit
//
// A wrong result fails the benchmark. A case that would take minutes is skipped.
func Run[K Key](b *testing.B, c Config[K]) {
	b.Helper()
	rivals := []matrix.Strategy[K]{matrix.Strategies[K]()[0], matrix.Baseline[K]()}
	if err := c.check(rivals); err != nil {
		b.Fatal("benchmarks:", err)
	}
	if c.Name == "" {
		c.Name = "custom"
	}
	if len(c.Entries) == 0 {
		c.Entries = []int{2032, 131072}
	}
	for _, entries := range c.Entries {
		own := matrix.Strategy[K]{
			Name: c.Name, Traits: matrix.TakesHash | matrix.Foreign,
			Make: func(p matrix.Params[K]) (mapping.Mapper[K], error) { return c.New(p.Capacity, nil) },
		}
		if !matrix.Grows(own, matrix.Params[K]{}, entries) {
			own.Traits |= matrix.Fixed
		}
		strategies := append([]matrix.Strategy[K]{own}, rivals...)
		for _, w := range matrix.Workloads() {
			runCells(b, w, entries, strategies, matrix.Hashes[K]()[:1])
		}
	}
}

func (c Config[K]) check(rivals []matrix.Strategy[K]) error {
	if c.New == nil {
		return errors.New("Config.New is nil; it must return an empty mapper")
	}
	// benchstat would pool the results of two tables with one name.
	for _, rival := range rivals {
		if c.Name == rival.Name {
			return fmt.Errorf("Config.Name is %q, as is a table that it is compared with; it must differ", c.Name)
		}
	}
	if strings.Contains(c.Name, "/") {
		return fmt.Errorf("Config.Name is %q; it must have no slash, which separates the parts of a result's name", c.Name)
	}
	for _, entries := range c.Entries {
		if entries < 1 || entries > matrix.MaxEntries {
			return fmt.Errorf("Config.Entries has %d; each must be from 1 to %d", entries, matrix.MaxEntries)
		}
	}
	return nil
}

const seed = 1

// runCells benchmarks each strategy with each hash that it takes. A script is
// generated only if -bench selects a cell that needs it.
func runCells[K Key](b *testing.B, w matrix.Workload, entries int, strategies []matrix.Strategy[K], hashes []matrix.Hash[K]) {
	script := sync.OnceValue(func() *matrix.Script[K] {
		return matrix.Generate[K](w, matrix.Shape{Entries: entries, Goroutines: 1, Seed: seed})
	})
	for _, s := range strategies {
		for _, h := range hashes {
			if h.Func != nil && !s.Has(matrix.TakesHash) {
				continue
			}
			runCell(b, cellName[K](s.Name, h.Name, entries, w.Name), func() matrix.Cell[K] {
				return matrix.Cell[K]{Strategy: s, Params: matrix.Params[K]{Hash: h.Func, Seed: seed}, Script: script()}
			})
		}
	}
}

func cellName[K Key](strategy, hash string, entries int, workload string) string {
	return fmt.Sprintf("strategy=%s/hash=%s/entries=%d/key=%s/workload=%s", strategy, hash, entries, matrix.KeyName[K](), workload)
}

// runCell makes the cell's table once, however often the benchmark is called.
func runCell[K Key](b *testing.B, name string, cell func() matrix.Cell[K]) {
	player := sync.OnceValues(func() (*matrix.Player[K], error) { return matrix.NewPlayer(b.Context(), cell()) })
	b.Run(name, func(b *testing.B) { timePlayer(b, player) })
}

func timePlayer[K Key](b *testing.B, player func() (*matrix.Player[K], error)) {
	p, err := player()
	if errors.Is(err, matrix.ErrTooSlow) {
		b.Skip(err)
	} else if err != nil {
		b.Fatal(err)
	}
	c := p.Contestant(b.Name())
	b.ResetTimer()
	start := c.Clock()
	done, err := c.Run(b.N)
	if err != nil {
		b.Fatal(err)
	}
	// The player's own clock leaves out its preparations, and it may round b.N up.
	b.ReportMetric(float64(c.Clock()-start)/float64(done), "ns/op")
	b.ReportMetric(p.BytesPerEntry, "B/entry")
}
