package bufmap_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/conformance"
	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/testutil/memtest"
	"github.com/bufmap/bufmap/mapping"
)

// CI runs this file's tests under every build tag.

type (
	tag    = mapping.Tag
	config = bufmap.Config[tag]
)

func constructors() map[string]func(config) (mapping.Mapper[tag], error) {
	return map[string]func(config) (mapping.Mapper[tag], error){
		"New":       func(c config) (mapping.Mapper[tag], error) { return bufmap.New(c) },
		"NewShared": func(c config) (mapping.Mapper[tag], error) { return bufmap.NewShared(c) },
	}
}

func TestConformance(t *testing.T) {
	for name, newMap := range constructors() {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Config[tag]{StableIteration: true, New: func(capacity int, hash func(tag) uint64) (mapping.Mapper[tag], error) {
				return newMap(config{Capacity: capacity, Hash: hash})
			}})
		})
	}
}

func TestOnlySharedMapIsShared(t *testing.T) {
	assert.Implements(t, (*mapping.Shared[tag])(nil), new(bufmap.SharedMap[tag]))
	assert.NotImplements(t, (*mapping.Shared[tag])(nil), new(bufmap.Map[tag]))
}

// The root's table must come out as the same shape as the strategy's own.
func TestEveryFieldReachesTheStrategy(t *testing.T) {
	if want := os.Getenv("BUFMAP_WANT_STRATEGY"); want != "" {
		require.Equal(t, want, bufmap.Strategy)
	}
	strategy, err := matrix.FindStrategy[tag](bufmap.Strategy)
	require.NoError(t, err)
	shape := func(m mapping.Mapper[tag], err error) mapping.Stats {
		require.NoError(t, err)
		for _, op := range matrix.Keys[tag](300, 1) {
			m.Insert(op.Key, op.Slot)
		}
		stats, _ := mapping.StatsOf(m)
		stats.Bytes = 0 // A shared table may have locks beside.
		return stats
	}
	for _, hash := range []func(tag) uint64{nil, hashfn.XX[tag]} {
		want := shape(strategy.New(matrix.Params[tag]{Capacity: 700, BankSize: 9, Partitions: 5, Fill: 0.3, Hash: hash, Seed: 3}))
		for name, newMap := range constructors() {
			assert.Equal(t, want, shape(newMap(config{Capacity: 700, BankSize: 9, Partitions: 5, FillFactor: 0.3, Hash: hash, Seed: 3})), name)
		}
	}
}

func TestBadConfigurationIsAnError(t *testing.T) {
	for _, newMap := range constructors() {
		_, err := newMap(config{Capacity: -1})
		assert.ErrorContains(t, err, "Capacity is -1; it must be from 1 to")
	}
	if bufmap.Strategy == "banked" || bufmap.Strategy == "partitioned" {
		_, err := bufmap.NewShared(config{Partitions: -1})
		assert.ErrorContains(t, err, "Partitions is -1; it must be from 1 to")
	}
	_, err := bufmap.New(bufmap.Config[string]{})
	assert.ErrorContains(t, err, "string cannot be a key")
}

func TestACapacityThatCannotBeHeldIsAnError(t *testing.T) {
	memtest.Confine(t, 256<<20)
	for name, newMap := range constructors() {
		_, err := newMap(config{Capacity: 1 << 30})
		assert.ErrorContains(t, err, bufmap.Strategy+": Capacity of 1073741824 needs", name)
	}
}
