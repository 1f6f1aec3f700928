package matrix

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
	"github.com/bufmap/bufmap/mapping/chained"
	"github.com/bufmap/bufmap/mapping/direct"
	"github.com/bufmap/bufmap/mapping/linear"
	"github.com/bufmap/bufmap/mapping/optimistic"
	"github.com/bufmap/bufmap/mapping/partitioned"
	"github.com/bufmap/bufmap/mapping/relnode"
	"github.com/bufmap/bufmap/mapping/robinhood"
	"github.com/bufmap/bufmap/mapping/swiss"
)

// Strategies is the one list of the project's strategies. The command, the
// benchmarks and the conformance tests all range over it.
func Strategies[K comparable]() []Strategy[K] {
	all := []Strategy[K]{
		{"optimistic", "the default: readers take no lock and write nothing", TakesHash, newOptimistic[K]},
		{"direct", "an array indexed by page number: one load finds a page", TakesHash, func(p Params[K]) (mapping.Mapper[K], error) {
			return direct.New(direct.Config[K]{Capacity: p.Capacity, Hash: p.Hash, Seed: p.Seed})
		}},
		{"robinhood", "PostgreSQL's simplehash: open addressing", TakesHash | TakesFill, func(p Params[K]) (mapping.Mapper[K], error) {
			return robinhood.New(robinhood.Config[K]{Capacity: p.Capacity, FillFactor: p.Fill, FillOnly: p.FillOnly, Hash: p.Hash, Seed: p.Seed})
		}},
		{"relnode", "robinhood with the trivial hash", TakesFill | TrivialHash, func(p Params[K]) (mapping.Mapper[K], error) {
			return relnode.New(relnode.Config[K]{Capacity: p.Capacity, FillFactor: p.Fill})
		}},
		{"chained", "PostgreSQL's dynahash: chains, split one at a time", TakesHash, func(p Params[K]) (mapping.Mapper[K], error) {
			return chained.New(chained.Config[K]{Capacity: p.Capacity, Hash: p.Hash, Seed: p.Seed})
		}},
		{"partitioned", "PostgreSQL's buffer table: chains under reader-writer locks", TakesHash | TakesPartitions, func(p Params[K]) (mapping.Mapper[K], error) {
			return partitioned.New(partitioned.Config[K]{Capacity: p.Capacity, Partitions: p.Partitions, Hash: p.Hash, Seed: p.Seed})
		}},
		{"banked", "PostgreSQL's SLRU: set-associative, refuses when a bank is full", TakesHash | TakesBankSize | TakesScan | TakesPartitions | Fixed, newBanked[K]},
		{"linear", "one scanned array, refuses when full", TakesHash | TakesScan | Fixed, func(p Params[K]) (mapping.Mapper[K], error) {
			return linear.New(linear.Config[K]{Capacity: p.Capacity, Scan: p.Scan, Hash: p.Hash, Seed: p.Seed})
		}},
		{"swiss", "dolthub/swiss, for comparison", Foreign, func(p Params[K]) (mapping.Mapper[K], error) {
			return swiss.New(swiss.Config[K]{Capacity: p.Capacity})
		}},
	}
	// swiss refuses to run on a big-endian machine.
	return slices.DeleteFunc(all, func(s Strategy[K]) bool { return cpu.IsBigEndian && s.Name == "swiss" })
}

// newOptimistic gives one goroutine the table that bufmap.New would.
func newOptimistic[K comparable](p Params[K]) (mapping.Mapper[K], error) {
	c := optimistic.Config[K]{Capacity: p.Capacity, Hash: p.Hash, Seed: p.Seed}
	if p.Shared {
		return optimistic.New(c)
	}
	return optimistic.NewUnshared(c)
}

// newBanked gives the table locks only if it is shared, as the root package does.
func newBanked[K comparable](p Params[K]) (mapping.Mapper[K], error) {
	c := banked.Config[K]{Capacity: p.Capacity, BankSize: p.BankSize, Scan: p.Scan, Partitions: p.Partitions, Hash: p.Hash, Seed: p.Seed}
	if p.Shared {
		return banked.NewShared(c)
	}
	return banked.New(c)
}

// A Strategy is a way to make tables.
type Strategy[K comparable] struct {
	Name, About string
	Traits      Traits
	Make        func(Params[K]) (mapping.Mapper[K], error)
}

// Traits say which parameters a strategy takes, and how else it differs.
type Traits uint

// The traits.
const (
	TakesHash Traits = 1 << iota
	TakesFill
	TakesBankSize
	TakesScan
	TakesPartitions
	Fixed       // its Capacity is its size
	TrivialHash // it always has that hash
	Foreign     // it is someone else's table, with Go's own hash
	Outside     // it is an [OutsideStrategy]
)

// Has reports whether the strategy has any of the traits.
func (s Strategy[K]) Has(t Traits) bool { return s.Traits&t != 0 }

// Params are the fields of every strategy's Config. Zero means the default.
type Params[K comparable] struct {
	Capacity, BankSize, Partitions int
	Fill                           float64
	FillOnly                       bool
	Scan                           banked.Scan
	Hash                           func(K) uint64
	Seed                           uint64
	// Own has the settings of an outside strategy.
	Own map[string]float64
	// Shared asks for a table that is safe for concurrent use.
	Shared bool
}

// New returns an empty table, under a lock if it must be shared and cannot be.
func (s Strategy[K]) New(p Params[K]) (mapping.Mapper[K], error) {
	m, err := s.Make(p)
	if err != nil {
		return nil, err
	}
	if _, safe := m.(mapping.Shared[K]); p.Shared && !safe {
		return mapping.Locked(m), nil
	}
	return m, nil
}

// HashName returns the name of the hash that the strategy uses when asked for
// the named one.
func (s Strategy[K]) HashName(asked string) string {
	switch {
	case s.Has(TakesHash):
		return asked
	case s.Has(TrivialHash):
		return "trivial"
	}
	return runtimeHash
}

// WithBaseline returns the strategies and, last, the built-in map.
func WithBaseline[K comparable]() []Strategy[K] { return append(Strategies[K](), Baseline[K]()) }

// FindStrategy returns the strategy or baseline of the given name.
func FindStrategy[K comparable](name string) (Strategy[K], error) {
	return errtext.Find("strategy", name, WithBaseline[K](), func(s Strategy[K]) string { return s.Name })
}
