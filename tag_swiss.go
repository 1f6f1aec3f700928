//go:build bufmap_swiss

package bufmap

import "github.com/bufmap/bufmap/mapping/swiss"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "swiss"

const needsLock = true

type (
	shared[K comparable]   = swiss.Map[K]
	unshared[K comparable] = swiss.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return swiss.New(swiss.Config[K]{Capacity: c.Capacity})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) { return newShared(c) }
