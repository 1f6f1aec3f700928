//go:build bufmap_linear

package bufmap

import "github.com/bufmap/bufmap/mapping/linear"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "linear"

const needsLock = true

type (
	shared[K comparable]   = linear.Map[K]
	unshared[K comparable] = linear.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return linear.New(linear.Config[K]{Capacity: c.Capacity, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
