//go:build bufmap_direct

package bufmap

import "github.com/bufmap/bufmap/mapping/direct"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "direct"

const needsLock = false

type (
	shared[K comparable]   = direct.Map[K]
	unshared[K comparable] = direct.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return direct.New(direct.Config[K]{Capacity: c.Capacity, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
