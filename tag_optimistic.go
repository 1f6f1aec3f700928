//go:build bufmap_optimistic || !(bufmap_banked || bufmap_chained || bufmap_direct || bufmap_linear || bufmap_partitioned || bufmap_relnode || bufmap_robinhood || bufmap_swiss)

package bufmap

import "github.com/bufmap/bufmap/mapping/optimistic"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "optimistic"

const needsLock = false

type (
	shared[K comparable]   = optimistic.Map[K]
	unshared[K comparable] = optimistic.Unshared[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return optimistic.New(optimistic.Config[K]{Capacity: c.Capacity, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) {
	return optimistic.NewUnshared(optimistic.Config[K]{Capacity: c.Capacity, Hash: c.Hash, Seed: c.Seed})
}
