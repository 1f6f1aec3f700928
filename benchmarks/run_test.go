package benchmarks_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/benchmarks"
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
	"github.com/bufmap/bufmap/mapping/chained"
)

// Put this in a _test.go file as BenchmarkMine, with your own mapper in place of
// chained.
func Example() {
	benchmarkMine := func(b *testing.B) {
		benchmarks.Run(b, benchmarks.Config[mapping.Tag]{
			Name: "mine",
			New: func(capacity int, hash func(mapping.Tag) uint64) (mapping.Mapper[mapping.Tag], error) {
				return chained.New(chained.Config[mapping.Tag]{Capacity: capacity, Hash: hash})
			},
		})
	}
	testing.Benchmark(benchmarkMine)
}

// runOnce runs each cell of a benchmark once, and requires that none fails.
func runOnce(t *testing.T, benchmark func(*testing.B)) {
	t.Helper()
	if invariants.Race {
		t.Skip("it has one goroutine and millions of operations")
	}
	benchtime := flag.Lookup("test.benchtime").Value
	defer func(old string) { require.NoError(t, benchtime.Set(old)) }(benchtime.String())
	require.NoError(t, benchtime.Set("1x"))
	passed := false
	testing.Benchmark(func(b *testing.B) {
		benchmark(b)
		passed = !b.Failed()
	})
	require.True(t, passed)
}

func TestTheFindingsBenchmarksGetRightAnswers(t *testing.T) {
	runOnce(t, benchmarks.BenchmarkFill)
	runOnce(t, benchmarks.BenchmarkBankSize)
}

func TestRunGivesAUsersMapperEveryWorkload(t *testing.T) {
	var capacities []int
	runOnce(t, func(b *testing.B) {
		benchmarks.Run(b, benchmarks.Config[uint64]{
			Entries: []int{2000},
			New: func(capacity int, _ func(uint64) uint64) (mapping.Mapper[uint64], error) {
				capacities = append(capacities, capacity)
				return banked.New(banked.Config[uint64]{Capacity: capacity})
			},
		})
	})
	require.Greater(t, len(capacities), len(matrix.Workloads()))
	assert.NotContains(t, capacities[1:], 0, "a table that refuses is not asked to grow")
}
