// Package linear is the simplest strategy: one array, scanned for every key, as
// PostgreSQL's SLRU caches were before version 17.
//
// It is package banked with a single bank. It refuses a key only when every
// entry is in use, takes the least memory, and is fast up to some dozens of
// entries. Past that a lookup's cost grows with Capacity.
//
// A Map is not safe for concurrent use; see [mapping.Locked].
package linear

import (
	"cmp"

	"github.com/bufmap/bufmap/mapping/banked"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A Scan is a way to search the array.
type Scan = banked.Scan

// The scans, as in package banked.
const (
	Vector = banked.Vector
	Scalar = banked.Scalar
)

// Config configures a table. Zero fields mean defaults.
type Config[K comparable] struct {
	// Capacity is the number of entries (1,024), at most 1<<30.
	Capacity int
	// Scan is the way to search the array (Vector).
	Scan Scan
	// Hash replaces the default hash. Only the vector scan's fingerprints use it.
	Hash func(K) uint64
	// Seed seeds the default hash. Zero means a random seed for each table.
	Seed uint64
}

// A Map is a mapper with the methods of [banked.Map].
type Map[K comparable] struct{ oneBank[K] }

type oneBank[K comparable] = banked.Map[K]

// New returns an empty table.
func New[K comparable](c Config[K]) (*Map[K], error) {
	m, err := banked.New(banked.Config[K]{
		Capacity: c.Capacity, BankSize: cmp.Or(c.Capacity, common.FixedCapacity),
		Scan: c.Scan, Hash: c.Hash, Seed: c.Seed,
	})
	if err != nil {
		return nil, common.Rename(err, "linear")
	}
	return &Map[K]{*m}, nil
}
