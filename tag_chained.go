//go:build bufmap_chained

package bufmap

import "github.com/bufmap/bufmap/mapping/chained"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "chained"

const needsLock = true

type (
	shared[K comparable]   = chained.Map[K]
	unshared[K comparable] = chained.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return chained.New(chained.Config[K]{Capacity: c.Capacity, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
