package mapping_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/conformance"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/testutil/memtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

type padded struct {
	Kind uint8
	Page uint64
	Fork int16
}

func find[K comparable](t *testing.T, name string) matrix.Strategy[K] {
	s, err := matrix.FindStrategy[K](name)
	require.NoError(t, err)
	return s
}

func conform[K comparable](t *testing.T, name string, s matrix.Strategy[K], p matrix.Params[K]) {
	t.Run(name, func(t *testing.T) {
		conformance.Run(t, conformance.Config[K]{StableIteration: true, New: func(capacity int, hash func(K) uint64) (mapping.Mapper[K], error) {
			p := p
			p.Capacity, p.Hash = capacity, hash
			return s.New(p)
		}})
	})
}

func conformAll[K comparable](t *testing.T) {
	for _, s := range matrix.Strategies[K]() {
		conform(t, s.Name, s, matrix.Params[K]{})
	}
	conform(t, "optimistic shared", find[K](t, "optimistic"), matrix.Params[K]{Shared: true})
}

func TestConformance(t *testing.T) {
	t.Run("Tag", conformAll[mapping.Tag])
	t.Run("RelFileBackend", conformAll[mapping.RelFileBackend])
	t.Run("uint64", conformAll[uint64])
	t.Run("padded", conformAll[padded])
}

func TestConformanceOfOtherSettings(t *testing.T) {
	type params = matrix.Params[mapping.Tag]
	for _, c := range []struct {
		strategy, name string
		params         params
	}{
		{"linear", "scalar", params{Scan: banked.Scalar}},
		{"banked", "scalar banks of 7", params{BankSize: 7, Scan: banked.Scalar}},
		{"banked", "banks of 1", params{BankSize: 1}},
		{"banked", "banks of 37, locked", params{BankSize: 37, Shared: true}},
		{"robinhood", "fill 0.98 only, locked", params{Fill: 0.98, FillOnly: true, Shared: true}},
		{"robinhood", "fill 0.1", params{Fill: 0.1}},
		{"partitioned", "3 partitions", params{Partitions: 3}},
	} {
		conform(t, c.strategy+" "+c.name, find[mapping.Tag](t, c.strategy), c.params)
	}
}

// optimistic lays an entry out by the key's size. The usual keys take two to four
// words, and end on a lane.
func TestConformanceOfOtherKeySizes(t *testing.T) {
	conform(t, "uint8", find[uint8](t, "optimistic"), matrix.Params[uint8]{})
	conform(t, "uint32", find[uint32](t, "optimistic"), matrix.Params[uint32]{Shared: true})
	conform(t, "[13]byte", find[[13]byte](t, "optimistic"), matrix.Params[[13]byte]{})
	conform(t, "[7]int32", find[[7]int32](t, "optimistic"), matrix.Params[[7]int32]{})
	conform(t, "[4]uint64", find[[4]uint64](t, "optimistic"), matrix.Params[[4]uint64]{Shared: true})
}

func refuses[K comparable](t *testing.T, why string) {
	var first string
	for _, s := range matrix.Strategies[K]() {
		_, err := s.New(matrix.Params[K]{})
		require.ErrorContains(t, err, why, s.Name)
		if first == "" {
			first = err.Error()
		}
		assert.EqualError(t, err, first, s.Name)
	}
	assert.Contains(t, first, "a struct or array of integers, of at most 32 bytes")
}

func TestRule1EveryStrategyRefusesABadKeyAlike(t *testing.T) {
	refuses[string](t, "string cannot be a key: it is no integer")
	refuses[struct{ Weight float64 }](t, "it holds a value of type float64")
	refuses[[5]uint64](t, "it takes 40 bytes")
}

func TestABadFieldIsNamedWithItsRange(t *testing.T) {
	type params = matrix.Params[uint64]
	for _, s := range matrix.Strategies[uint64]() {
		for _, c := range []struct {
			trait  matrix.Traits
			params params
			want   string
		}{
			{0, params{Capacity: -1}, "Capacity is -1; it must be from 1 to 1073741824"},
			{0, params{Capacity: 1<<30 + 1}, "Capacity is 1073741825; it must be from 1 to 1073741824"},
			{matrix.TakesFill, params{Fill: 1.5}, "FillFactor is 1.5; it must be from 0.1 to 0.98"},
			{matrix.TakesFill, params{Fill: 0.05}, "FillFactor is 0.05; it must be from 0.1 to 0.98"},
			{matrix.TakesFill, params{Fill: math.NaN()}, "FillFactor is NaN; it must be from 0.1 to 0.98"},
			{matrix.TakesBankSize, params{BankSize: -16}, "BankSize is -16; it must be from 1"},
			{matrix.TakesScan, params{Scan: 2}, "Scan is 2; it must be Vector or Scalar"},
			{matrix.TakesPartitions, params{Partitions: 1 << 17}, "Partitions is 131072; it must be from 1 to 65536"},
		} {
			if c.trait == 0 || s.Has(c.trait) {
				_, err := s.New(c.params)
				assert.ErrorContains(t, err, s.Name+": "+c.want)
			}
		}
	}
}

func TestACapacityThatCannotBeHeldIsAnError(t *testing.T) {
	memtest.Confine(t, 256<<20)
	for _, s := range matrix.Strategies[tag]() {
		_, err := s.New(matrix.Params[tag]{Capacity: 1 << 30})
		assert.ErrorContains(t, err, s.Name+": Capacity of 1073741824 needs")
		_, err = s.New(matrix.Params[tag]{Capacity: 1 << 14})
		assert.NoError(t, err)
	}
}
