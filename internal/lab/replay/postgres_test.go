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
