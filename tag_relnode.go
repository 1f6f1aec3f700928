//go:build bufmap_relnode

package bufmap

import "github.com/bufmap/bufmap/mapping/relnode"

const use_only_one_bufmap_build_tag = "relnode"

const needsLock = true

type (
	shared[K comparable]   = relnode.Map[K]
	unshared[K comparable] = relnode.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return relnode.New(relnode.Config[K]{Capacity: c.Capacity, FillFactor: c.FillFactor})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
