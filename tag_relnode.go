//go:build bufmap_relnode

package bufmap

import "github.com/bufmap/bufmap/mapping/relnode"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "relnode"

const needsLock = true

type (
	shared[K comparable]   = relnode.Map[K]
	unshared[K comparable] = relnode.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return relnode.New(relnode.Config[K]{Capacity: c.Capacity, FillFactor: c.FillFactor})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
