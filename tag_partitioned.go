//go:build bufmap_partitioned

package bufmap

import "github.com/bufmap/bufmap/mapping/partitioned"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "partitioned"

const needsLock = false

type (
	shared[K comparable]   = partitioned.Map[K]
	unshared[K comparable] = partitioned.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return partitioned.New(partitioned.Config[K]{Capacity: c.Capacity, Partitions: c.Partitions, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
