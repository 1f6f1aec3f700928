// Package relnode is package robinhood with the trivial hash, the fastest pair
// in PostgreSQL's simplehash thread.
//
// [hashfn.Trivial] leaves a key's fastest-changing number unmixed. Within one
// database, relation numbers and block numbers come in runs, so keys seldom
// collide and neighbours share cache lines. Across databases the catalogs have
// the same numbers, and chains grow with the number of databases. Replay your
// own trace before you choose it.
//
// A Map is not safe for concurrent use; see [mapping.Locked].
package relnode

import (
	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping/internal/common"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries to make room for, at most 1<<30. It is a
	// hint: the table grows past it.
	Capacity int
	// FillFactor is the share of buckets in use at which the table doubles (0.9),
	// from 0.1 to 0.98.
	FillFactor float64
}

// A Map is a mapper with the methods of [robinhood.Map].
type Map[K comparable] struct{ table[K] }

type table[K comparable] = robinhood.Map[K]

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	m, err := robinhood.New(robinhood.Config[K]{
		Capacity: c.Capacity, FillFactor: c.FillFactor, Hash: hashfn.Trivial[K],
	})
	if err != nil {
		return nil, common.Rename(err, "relnode")
	}
	return &Map[K]{*m}, nil
}
