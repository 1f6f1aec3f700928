package mapping_test

import (
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// These tests count steps, bytes and allocations. Most are faults that other
// tables have shipped.

type (
	tag    = mapping.Tag
	mapper = mapping.Mapper[tag]
)

func page(n int) tag {
	return tag{RelFile: mapping.RelFile{Tablespace: 1663, Database: 5, Relation: 16384 + uint32(n%50)}, Block: uint32(n / 50)}
}

// eachStrategy runs a test on every strategy without the given traits, and on the
// shared form of the default.
func eachStrategy(t *testing.T, without matrix.Traits, test func(t *testing.T, newTable func(capacity int, hash func(tag) uint64) mapper)) {
	run := func(name string, s matrix.Strategy[tag], shared bool) {
		t.Run(name, func(t *testing.T) {
			test(t, func(capacity int, hash func(tag) uint64) mapper {
				m, err := s.New(matrix.Params[tag]{Capacity: capacity, Hash: hash, Seed: 1, Shared: shared})
				require.NoError(t, err)
				return m
			})
		})
	}
	for _, s := range matrix.Strategies[tag]() {
		if !s.Has(without) {
			run(s.Name, s, false)
		}
	}
	run("optimistic shared", find[tag](t, "optimistic"), true)
}

func fill(m mapper, from, to int) mapper {
	for n := from; n < to; n++ {
		m.Insert(page(n), mapping.Slot(n))
	}
	return m
}

func statsOf(t *testing.T, m mapper) mapping.Stats {
	s, ok := mapping.StatsOf(m)
	require.True(t, ok)
	return s
}

func TestLookupsDoNotAllocate(t *testing.T) {
	eachStrategy(t, 0, func(t *testing.T, newTable func(int, func(tag) uint64) mapper) {
		for _, h := range matrix.Hashes[tag]() {
			m, slots := fill(newTable(200, h.Func), 0, 100), make([]mapping.Slot, 2)
			keys := []tag{page(7), page(700)}
			assert.Zero(t, testing.AllocsPerRun(20, func() {
				m.Lookup(keys[0])
				m.Lookup(keys[1])
				mapping.LookupBatch(m, keys, slots)
			}), h.Name)
		}
	})
}

// Go's own map grew without end under this load (issue 70886).
func TestChurnAtConstantSizeNeitherGrowsNorAllocates(t *testing.T) {
	pairs := 1_000_000
	if invariants.Race || testing.Short() {
		pairs = 20_000
	}
	eachStrategy(t, matrix.Foreign, func(t *testing.T, newTable func(int, func(tag) uint64) mapper) {
		const entries = 500
		m, oldest := fill(newTable(entries, nil), 0, entries), 0
		churn := func() {
			for range pairs / 2 {
				m.Delete(page(oldest))
				m.Insert(page(oldest+entries), 1)
				oldest++
			}
		}
		churn()
		warm := statsOf(t, m)
		assert.Zero(t, testing.AllocsPerRun(1, churn)) // It runs twice.
		worn := statsOf(t, m)
		assert.Equal(t, warm.Bytes, worn.Bytes)
		assert.Equal(t, warm.Size, worn.Size)
	})
}

func TestTheCollectorHasNothingToScan(t *testing.T) {
	scannable := func() int64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	eachStrategy(t, matrix.Foreign, func(t *testing.T, newTable func(int, func(tag) uint64) mapper) {
		const capacity = 100_000
		before := scannable()
		m := fill(newTable(capacity, nil), 0, 200)
		assert.Less(t, scannable()-before, int64(capacity), "under a byte an entry")
		runtime.KeepAlive(m)
	})
}

// Rust's HashMap took quadratic time over this (issue 36481).
func TestCopyingInIterationOrderIsNoWorseThanShuffled(t *testing.T) {
	eachStrategy(t, matrix.Foreign|matrix.Fixed, func(t *testing.T, newTable func(int, func(tag) uint64) mapper) {
		var keys []tag
		for key := range fill(newTable(0, hashfn.XX[tag]), 0, 6000).All() {
			keys = append(keys, key)
		}
		// The chains along the way stand for the probes that made them.
		probes := func() (total int64) {
			m := newTable(0, hashfn.XX[tag])
			for i, key := range keys {
				if m.Insert(key, 1); i%200 == 0 {
					s := statsOf(t, m)
					total += s.Members + s.TotalChain
				}
			}
			return total
		}
		inOrder := probes()
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		assert.Less(t, inOrder, 3*probes())
	})
}

// PostgreSQL's tidbitmap emptied the front of its table and overfilled the rest.
//
// Under relnode's hash the chains depend on which keys survive: where two runs of
// blocks overlap, each shifts all of the other. A rare order of deletion breaks
// these bounds, so the test relies on All to repeat its orders.
func TestDeletingTheFirstTenthKeepsChainsShort(t *testing.T) {
	eachStrategy(t, matrix.Foreign|matrix.Fixed, func(t *testing.T, newTable func(int, func(tag) uint64) mapper) {
		const entries = 3000
		m := fill(newTable(entries, hashfn.XX[tag]), 0, entries)
		fresh := statsOf(t, m)
		for round := range 100 {
			for key := range m.All() {
				if m.Delete(key); m.Len() == entries*9/10 {
					break
				}
			}
			next := entries + round*entries/10
			fill(m, next, next+entries/10)
		}
		worn := statsOf(t, m)
		assert.LessOrEqual(t, worn.TotalChain, 2*fresh.TotalChain+2*entries)
		assert.LessOrEqual(t, worn.MaxChain, int64(40))
	})
}

// A cache that evicts whichever entry comes first leaves most entries where All is yet to go.
func TestReplacingTheFirstEntryKeepsChainsShort(t *testing.T) {
	eachStrategy(t, matrix.Foreign|matrix.Fixed|matrix.TrivialHash, func(t *testing.T, newTable func(int, func(tag) uint64) mapper) {
		const entries = 2800
		m := fill(newTable(entries, hashfn.XX[tag]), 0, entries)
		fresh := statsOf(t, m)
		for n := entries; n < 3*entries; n++ {
			for key := range m.All() {
				m.Delete(key)
				break
			}
			fill(m, n, n+1)
		}
		assert.LessOrEqual(t, statsOf(t, m).TotalChain, 2*fresh.TotalChain+entries/2)
	})
}

// PostgreSQL's simplehash doubled until memory ran out.
func TestOneHashForAllKeysKeepsMemoryInProportion(t *testing.T) {
	entries := 5000
	if invariants.Race {
		entries = 1000
	}
	eachStrategy(t, matrix.Foreign|matrix.Fixed|matrix.TrivialHash, func(t *testing.T, newTable func(int, func(tag) uint64) mapper) {
		m := fill(newTable(0, func(tag) uint64 { return 42 }), 0, entries)
		for n := range entries {
			slot, _ := m.Lookup(page(n))
			require.Equal(t, mapping.Slot(n), slot)
		}
		assert.Less(t, statsOf(t, m).Bytes, int64(600*entries))
	})
}
