package sizing

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// A server writes the lines that strace would for one table.
type server struct{ strings.Builder }

func (s *server) read(pid, block int) {
	fmt.Fprintf(&s.Builder, "%d pread64(3</d/base/5/16402>, \"\"..., 8192, %d) = 8192\n", pid, 8192*block)
}

func (s *server) extend(pid, block int) {
	fmt.Fprintf(&s.Builder, "%d pwrite64(3</d/base/5/16402>, \"\\0\\0\"..., 8192, %d) = 8192\n", pid, 8192*block)
}

// scans has so many clients go round 200 pages in step, each page being read by one.
func scans(clients, laps int) string {
	var s server
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200 * laps {
		s.read(1+random.IntN(clients), i%200)
	}
	return s.String()
}

// lookupsBehind has what an LRU pool misses of skewed lookups.
func lookupsBehind(frames int) string {
	var s server
	var pool []int
	random := rand.New(rand.NewPCG(1, 1))
	for range 30_000 {
		block := random.IntN(1+random.IntN(4000)) * 1237 % 4001
		if i := slices.Index(pool, block); i >= 0 {
			pool = slices.Delete(pool, i, i+1)
		} else {
			s.read(1, block)
		}
		pool = append(pool[max(0, len(pool)+1-frames):], block)
	}
	return s.String()
}

// assertWarning wants one warning that has some text, or none if that is empty.
func assertWarning(t *testing.T, want string, r report.Report, name string) {
	t.Helper()
	if want == "" {
		assert.Empty(t, r.Warnings, name)
	} else if assert.Len(t, r.Warnings, 1, name) {
		assert.Contains(t, r.Warnings[0], want, name)
	}
}

func TestAWarningNeedsASignInTheTrace(t *testing.T) {
	small, large := lookupsBehind(128), lookupsBehind(1024)
	for name, c := range map[string]struct{ text, sizes, want string }{
		"behind a small pool":  {small, "", ""},
		"below a small pool":   {small, "16", "cannot speak for one of under 128 frames"},
		"behind a large pool":  {large, "", "seems taken behind a pool"},
		"far above it":         {large, "1GB", ""},
		"a loop":               {scans(1, 20), "16,400", ""},
		"scans in step":        {scans(3, 20), "400", "shared its reads, as they do far more under a tracer; untraced, the misses may be 8,047 instead of 324"},
		"in step with no ring": {scans(3, 20), "800", ""},
		"mostly first reads":   {scans(1, 1), "", "0 instead of 200 at 1,024 frames (smaller sizes differ too);"},
		"and writes are shown": {scans(1, 1) + "1 pwrite64(4</d/global/pg_control>, \"\"..., 296, 0) = 296\n", "", ""},
	} {
		assertWarning(t, c.want, run(t, plan(t, "postgres", c.sizes, ""), c.text), name)
	}
}

// The sizes are those of two real loads, whose catalogs are left out here. Version 15 read
// 157,550 pages for the scans, and 18 read 96,228; CREATE TABLE AS and a scan read 3,997.
func TestBothAnswersAreGivenWhereTheyDiffer(t *testing.T) {
	var scanned, loaded server
	for i := range 45 * 4200 {
		scanned.read(1, i%4200)
	}
	for _, use := range []func(pid, block int){loaded.extend, loaded.read} {
		for block := range 5883 {
			use(1, block)
		}
	}
	probed := "tablespace,database,relation,fork,block\n"
	for block := range 100 {
		probed += fmt.Sprintf("1663,5,7,0,4294967295\n1663,5,7,0,%d\n1663,5,7,0,%[1]d\n", block)
	}
	for name, c := range map[string]struct {
		text, sizes string
		version     replay.Version
		want        string
	}{
		"no version":            {scanned.String(), "128MB", 0, "version 18 the misses are 95,940 instead of 157,320 at 16,384 frames;"},
		"a version":             {scanned.String(), "128MB", 15, ""},
		"rings alike, or none":  {scanned.String(), "16MB,1GB", 0, ""},
		"past a bulk ring":      {loaded.String(), "128MB", 15, "CREATE TABLE AS, the misses are 3,835 instead of 0 at 16,384 frames"},
		"a pool far too small":  {loaded.String(), "1MB", 15, ""},
		"the probe's new pages": {probed, "128MB", 15, "as few as 0 instead of 100 at 16,384 frames"},
	} {
		if testing.Short() && len(c.text) > 1<<20 {
			continue
		}
		p := plan(t, "", c.sizes, "")
		p.Postgres = c.version
		assertWarning(t, c.want, run(t, p, c.text), name)
	}
}

func TestManyNewPagesRaiseTheLeastSizeThatATraceSpeaksFor(t *testing.T) {
	var inserts server
	for block := range 2000 {
		inserts.extend(2, 5000+block)
	}
	lookups := lookupsBehind(128)
	assertWarning(t, "", run(t, plan(t, "lru", "512", ""), lookups), "lookups")
	assertWarning(t, "cannot speak for one of under 640 frames", run(t, plan(t, "lru", "512", ""), lookups+inserts.String()), "4 times")
	assertWarning(t, "", run(t, plan(t, "lru", "1024", ""), lookups+inserts.String()), "8 times")
}

func TestPostgresIsTheDefaultForItsOwnReadsAlone(t *testing.T) {
	for text, want := range map[string]string{
		scans(1, 2):                                  "postgres",
		"1663,5,7,0,1\n1663,5,7,0,1\n":               "postgres",
		`pread64(3</app.db>, ""..., 4096, 0) = 4096`: "lru",
		"reltablespace,reldatabase,relfilenode,relforknumber,relblocknumber\n1663,5,7,0,1\n": "lru", // a snapshot
		"1\n2\n1\n": "lru",
	} {
		r := run(t, Plan{}, text)
		assert.Equal(t, want, r.Policies[0].Policy, "%.60s", text)
		assert.Equal(t, run(t, plan(t, "lru", "", ""), text).LRU, r.LRU)
	}
}

func TestTheConclusionStartsWellAboveAHiddenPool(t *testing.T) {
	behind := lookupsBehind(512)
	r := run(t, plan(t, "all", "64,2048,2560,4096", ""), behind)
	assert.Contains(t, r.Warnings[0], "at least about 512 frames")
	assert.Contains(t, r.Conclusions[0], "a pool of 2,560 frames")
	assert.Contains(t, r.Conclusions[len(r.Conclusions)-1], "from 2,560 frames on")
	assert.Contains(t, run(t, plan(t, "lru", "64,1024", ""), behind).Conclusions[0], "Give --frames 2560 or more")
}

func TestPostgresLeadsOnItsOwnTraceUntilScansNeedNoRing(t *testing.T) {
	r := run(t, plan(t, "all", "", ""), scans(1, 5))
	assert.Contains(t, r.Policies, report.Pool{Policy: "postgres", Frames: 200, Misses: 750})
	assert.Contains(t, r.Policies, report.Pool{Policy: "postgres", Frames: 1024, Misses: 200})
	assert.Equal(t, run(t, plan(t, "lru", "", ""), scans(1, 5)).LRU, r.LRU)
	assert.Equal(t, "Under postgres, a pool of 16 frames (0.125 MB) misses 980 times.", r.Conclusions[0])
	require.Len(t, r.Conclusions, 4)
	assert.Contains(t, r.Conclusions[1], "Worth choosing: 1,024 frames (8 MB) misses 200 times.")

	assert.Contains(t, run(t, plan(t, "all", "", ""), "1\n2\n1\n").Conclusions[0], "Under lru")
}
