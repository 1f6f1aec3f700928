//go:build bufmap_chained

package bufmap

import "github.com/bufmap/bufmap/mapping/chained"

const use_only_one_bufmap_build_tag = "chained"

const needsLock = true

type (
	shared[K comparable]   = chained.Map[K]
	unshared[K comparable] = chained.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return chained.New(chained.Config[K]{Capacity: c.Capacity, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
