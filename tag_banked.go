//go:build bufmap_banked

package bufmap

import "github.com/bufmap/bufmap/mapping/banked"

type use_only_one_bufmap_build_tag struct{} // Two tags declare it twice, and the compiler says so.

// Strategy is the name of the strategy that the build tags picked.
const Strategy = "banked"

const needsLock = false

type (
	shared[K comparable]   = banked.Shared[K]
	unshared[K comparable] = banked.Map[K]
)

func newShared[K comparable](c Config[K]) (*shared[K], error) {
	return banked.NewShared(banked.Config[K]{
		Capacity: c.Capacity, BankSize: c.BankSize, Partitions: c.Partitions, Hash: c.Hash, Seed: c.Seed,
	})
}

func newUnshared[K comparable](c Config[K]) (*unshared[K], error) {
	return banked.New(banked.Config[K]{Capacity: c.Capacity, BankSize: c.BankSize, Hash: c.Hash, Seed: c.Seed})
}
