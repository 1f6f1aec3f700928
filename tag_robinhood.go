//go:build bufmap_robinhood

package bufmap

import "github.com/bufmap/bufmap/mapping/robinhood"

const use_only_one_bufmap_build_tag = "robinhood"

const needsLock = true

type (
	shared[K comparable]   = robinhood.Map[K]
	unshared[K comparable] = robinhood.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return robinhood.New(robinhood.Config[K]{Capacity: c.Capacity, FillFactor: c.FillFactor, Hash: c.Hash, Seed: c.Seed})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
