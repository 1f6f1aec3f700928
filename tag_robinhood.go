//go:build bufmap_robinhood

package bufmap

import "github.com/bufmap/bufmap/mapping/robinhood"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "robinhood"

const needsLock = true

type (
	shared[K comparable]   = robinhood.Map[K]
	unshared[K comparable] = robinhood.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return robinhood.New(robinhood.Config[K]{Capacity: c.Capacity, FillFactor: c.FillFactor, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
