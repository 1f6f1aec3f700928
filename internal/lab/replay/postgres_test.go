package replay

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/trace"
)

// Each trace is the probe buffer__read__start of PostgreSQL 15 from a cold start, with
// no word of which client made a reference. The count is the server's own blks_read.
func TestPostgresComesWithinThreePercentOfTheServer(t *testing.T) {
	for _, c := range []struct {
		path   string
		frames int
		server int64
	}{
		{"../trace/testdata/pg15-scans-probe.csv.gz", 1024, 33_393}, // lookups and scans
		{"testdata/pg15-concurrent.csv.gz", 1024, 76_028},           // four clients scan one table
		{"testdata/pg15-parallel.csv.gz", 1024, 49_309},             // scans with two parallel workers
		{"testdata/pg15-ranges.csv.gz", 1024, 14_951},               // long ranges through an index
		{"../trace/testdata/pg15-zipf-probe.csv.gz", 4096, 32_165},  // lookups only
	} {
		tr, err := trace.Load(t.Context(), trace.Source{Path: c.path}, trace.Options{})
		require.NoError(t, err)
		assert.InEpsilon(t, c.server, misses(t, Prepare(tr), "postgres", c.frames), 0.03, c.path)
		if testing.Short() {
			break
		}
	}
}

// The trace is strace's of PostgreSQL 15 with 128 buffers, for 10,000 random lookups that
// each insert a row. The counts are the same load's reads with larger pools.
func TestInsertedPagesHaveTheUsageCountsOfTheirHiddenHits(t *testing.T) {
	tr, err := trace.Load(t.Context(), trace.Source{Path: "testdata/pg15-inserts.strace.xz"}, trace.Options{})
	require.NoError(t, err)
	for frames, server := range map[int]int64{512: 4687, 768: 2148, 1024: 958, 4096: 864} {
		assert.InEpsilon(t, server, misses(t, Prepare(tr), "postgres", frames), 0.06, frames)
	}
}

func TestABulkWriteKeepsItsTableInARingAndNotItsIndex(t *testing.T) {
	const frames, table, index = 800, 300, 200
	var b builder
	for block := range uint32(table) {
		b.add(trace.Create, 1, block)
		if block < index {
			b.add(trace.Create, 2, block)
			b.add(trace.Read, 2, block/2)
		}
	}
	for i := range uint32(table) {
		b.add(trace.Read, 1, i*7%table)
		b.add(trace.Read, 2, i*7%index)
	}
	for server, want := range map[Server]int64{{}: 0, {BulkWrites: true}: table - frames/8} {
		got, err := Count{Policy: server.Policy(), Frames: frames}.Misses(t.Context(), Prepare(&b.Trace))
		require.NoError(t, err)
		assert.Equal(t, want, got, server)
	}
}

func TestRandomReferencesMakeNoScan(t *testing.T) {
	for _, blocks := range []uint32{20, 100, 1000} {
		var b builder
		random := rand.New(rand.NewPCG(1, uint64(blocks)))
		for range 50_000 {
			b.add(trace.Read, 1, random.Uint32N(blocks))
		}
		tr := Prepare(&b.Trace)
		assert.Equal(t, misses(t, tr, "clock", 64), misses(t, tr, "postgres", 64), blocks)
	}
}

func TestEachOfInterleavedScansIsFoundWhole(t *testing.T) {
	const blocks = 600
	for name, turn := range map[string]int{"in step": 1, "in long turns": 200} {
		var b builder
		random := rand.New(rand.NewPCG(1, 1))
		starts := []uint32{0, 100, 350}
		for done := 0; done < blocks; done += turn {
			for client, start := range starts {
				for i := range turn {
					b.add(trace.Read, 1, (start+uint32(done+i))%blocks)
					b.add(trace.Read, 2, random.Uint32N(blocks))
					b.Clients = append(b.Clients, uint32(client), 9)
				}
			}
		}
		for _, b.Clients = range [][]uint32{b.Clients, nil} {
			runs := findScans(&b.Trace).runs[1:]
			require.Len(t, runs, len(starts), name)
			for _, r := range runs {
				assert.True(t, r.anchored && r.length == blocks, "%s: %+v", name, r)
			}
		}
	}
}

func TestOnlyAScanOfMoreThanAQuarterOfThePoolHasARing(t *testing.T) {
	for blocks, want := range map[uint32]int64{100: 100, 101: 101 + 101 - 32} {
		var b builder
		for i := range 2 * blocks {
			b.add(trace.Read, 1, i%blocks)
		}
		assert.Equal(t, want, misses(t, Prepare(&b.Trace), "postgres", 400), blocks)
	}
}

// The server, with default settings, read 96,228 pages for these scans and its catalogs.
func TestVersion18HasLargerRings(t *testing.T) {
	const blocks, catalogs = 4200, 107
	var b builder
	for i := range uint32(45 * blocks) {
		b.add(trace.Read, 1, i%blocks)
	}
	tr, policies := Prepare(&b.Trace), []Policy{named(Postgres)}
	for version, server := range map[Version]int64{15: 157_550, 18: 96_228} {
		require.NoError(t, version.Apply(policies))
		got, err := Count{Policy: policies[0], Frames: 16_384}.Misses(t.Context(), tr)
		require.NoError(t, err)
		assert.InEpsilon(t, server, got+catalogs, 0.01, version)
	}
	assert.Equal(t, []int{2, 32, 94, 288}, []int{LargerRings.ringSize(16), LargerRings.ringSize(2048), LargerRings.ringSize(16_384), LargerRings.ringSize(1 << 20)})
}

// parallelScans has teams of three processes go once round a table, all at the same time.
// A process takes two blocks at a time, and may stall before it reads them.
func parallelScans(teams int, blocks uint32) *trace.Trace {
	var b builder
	random := rand.New(rand.NewPCG(1, 1))
	taken, held := make([]uint32, teams), make([][]uint32, 3*teams)
	for len(b.Refs) < teams*int(blocks) {
		process := random.IntN(len(held))
		team := process / 3
		for range 1 + random.IntN(1+random.IntN(12)) {
			if len(held[process]) == 0 && taken[team] < blocks {
				first := uint32(team)*40 + taken[team]
				held[process], taken[team] = []uint32{first % blocks, (first + 1) % blocks}, taken[team]+2
			}
			if len(held[process]) > 0 {
				b.add(trace.Read, 20_000, held[process][0])
				b.Clients, held[process] = append(b.Clients, uint32(process)), held[process][1:]
			}
		}
	}
	return &b.Trace
}

func TestParallelScansOfOneTableAtOnceAllHaveRings(t *testing.T) {
	const blocks = 3000
	tr := Prepare(parallelScans(4, blocks))
	s, ringed := tr.scans(), 0
	for _, n := range s.of {
		if s.runs[n].tableSize == blocks {
			ringed++
		}
	}
	assert.InEpsilon(t, len(tr.Refs), ringed, 0.01)
	assert.Zero(t, tr.SharedReads())
	assert.Zero(t, tr.UnassignedReads())

	nameless := parallelScans(4, blocks)
	nameless.Clients = nil
	assert.Greater(t, Prepare(nameless).UnassignedReads(), int64(blocks))
}

func TestABitmapScanHasNoRing(t *testing.T) {
	var b builder
	random := rand.New(rand.NewPCG(1, 1))
	for block := uint32(0); block < 4000; block += 1 + random.Uint32N(4) {
		b.add(trace.Read, 1, block)
		b.add(trace.Read, 1, random.Uint32N(4000))
		b.Clients = append(b.Clients, 0, 1)
	}
	assert.Zero(t, Prepare(&b.Trace).Ringless())
}
