package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/slru"
)

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestInspectComparesEveryPolicyInMegabytes(t *testing.T) {
	r := decode(t, "inspect --policy all --frames 8MB,128 "+traces+"pg15-scans-probe.csv.gz")
	misses := map[string]int{}
	for _, p := range r.Policies {
		misses[fmt.Sprint(p.Policy, " ", p.Frames)] = p.Misses
	}
	assert.Len(t, misses, 12)
	assert.Equal(t, r.LRU[0].Misses, misses["lru 1024"])
	assert.Equal(t, 56_578, misses["clock 1024"])
	assert.InEpsilon(t, 33_393, misses["postgres 1024"], 0.03)
	assert.Equal(t, "1663/5/16396", r.Hot[0].Relation)
	assert.Equal(t, 69_229, r.Hot[0].References)

	replayed := decode(t, "replay --strategy chained --rounds 1 --policy postgres --frames 8MB "+traces+"pg15-scans-probe.csv.gz")
	assert.Equal(t, misses["postgres 1024"], replayed.Rows[0].Misses)
}

func TestNoEscapeReachesTheTerminal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file's name cannot have an escape")
	}
	const escape = "\x1b[31m"
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("warns"+escape, []byte("# "+escape+"\nfile,block\na"+escape+",1\nb,2\n"), 0o666))
	require.NoError(t, os.WriteFile("fails"+escape, []byte("1\n2\n"+escape+"\n"), 0o666))
	for _, line := range []string{
		"warns^ --columns relation=file,block=block", "warns^ --columns relation=file,block=block -o csv",
		"warns^ --columns relation=file,block=block -o json", "warns^ --columns block --where 1=x",
		"fails^", "absent^", "--^", "-^", "--columns ^=1", "--policy ^", "--first 9 --html warns^/page",
	} {
		o := call(t.Context(), "", strings.Fields("inspect "+strings.ReplaceAll(line, "^", escape))...)
		assert.NotContains(t, o.stdout+o.stderr, "\x1b", line)
		assert.Contains(t, o.stderr, `\x1b[31m`, line)
	}
}

func TestMegabytesFollowThePageSizeOfTheTrace(t *testing.T) {
	const line = "inspect --frames 2000kB " + traces + "sqlite-zipf.strace.gz"
	assert.Equal(t, 500, decode(t, line).LRU[0].Frames)
	assert.Contains(t, succeed(t, line), "page size 4,096 bytes\n")
}

func TestWALIsWarnedOfInEveryFormat(t *testing.T) {
	warnings := decode(t, "inspect").Warnings
	require.NotEmpty(t, warnings)
	start := strings.Join(strings.Fields(warnings[0])[:6], " ")
	for _, line := range []string{"inspect -o table", "inspect -o csv", "inspect -o json"} {
		o := call(t.Context(), "", strings.Fields(line)...)
		assert.Contains(t, o.stdout, start, line)
		assert.Contains(t, o.stderr, start, line)
	}
}

func TestTracesThatCouldMisleadAreRightOrWarnedOf(t *testing.T) {
	const (
		sectors = "sizes_in_sectors.csv --columns relation=5,offset=2,size=3 --sector-size 512 --page-size 4096"
		iolog   = "mixed_rows.iolog --columns relation=1,offset=3,size=4 --page-size 4096"
		totals  = "total-row.csv --columns relation=file,block=lbn"
	)
	for _, c := range []struct{ line, counts, warning string }{
		{"sqlite_sort.strace", "6 3 4096", ""},
		{"innodb.strace", "272 267 8192", `different sizes.*16384 bytes from "/db/shop/orders.ibd".*ib_logfile0.*--files`},
		{"innodb.strace --files *.ibd", "6 4 16384", ""},
		{"innodb.strace --files shop/* --files /db/none", "6 4 16384", ""},
		{sectors, "4 4 4096", "look like sectors too.*--size-unit 512"},
		{sectors + " --size-unit 512", "22 18 4096", ""},
		{sectors + " --size-unit 1", "4 4 4096", ""},
		{iolog + " --where 2=read", "3 2 4096", ""},
		{iolog + " --where 2=read --where 4=4096", "1 1 4096", ""},
		{"bpftrace-lost-events.txt", "3 2 8192", "line 5: the tracer lost events.*4312"},
		{"bpftrace-lost-events.txt --where block=1", "2 1 8192", "lost events"},
		{totals, "6 4 8192", "line 8: skipped a row of totals"},
		{totals + " --where op=R --where op=W --files orders", "3 2 8192", ""},
		{"sqlite_sort.strace --where 1=2", "6 3 4096", "--where has no effect"},
	} {
		o := call(t.Context(), "", strings.Fields("inspect -o json "+traces+"inputs/"+c.line)...)
		require.Equal(t, exitOK, o.status, o.stderr)
		var r struct {
			Trace struct {
				References, Pages int
				PageSize          int `json:"page_size"`
			}
			Warnings []string
		}
		require.NoError(t, json.Unmarshal([]byte(o.stdout), &r))
		assert.Equal(t, c.counts, fmt.Sprint(r.Trace.References, r.Trace.Pages, r.Trace.PageSize), c.line)
		if c.warning == "" {
			assert.Empty(t, r.Warnings, c.line)
		} else if assert.Len(t, r.Warnings, 1, c.line) {
			assert.Regexp(t, c.warning, r.Warnings[0])
		}
	}
	for line, want := range map[string]string{
		"innodb.strace --files *.db":           `innodb.strace: the trace has no page reference that matches --files; the files left out are "/db/mysql/plugin.MAI", `,
		"innodb.strace --files [":              "syntax error in pattern",
		iolog + " --where 2=trim":              `matches --where; column 2 has "version", "add", "open", "read", "wait", and more`,
		iolog + " --where 9=read":              "no column 9; its widest row has 4",
		totals + " --where 9=R":                "no column 9; its widest row has 3",
		totals + " --files x":                  `the files left out are "orders", "users"`,
		iolog + " --where read":                "it takes COLUMN=VALUE",
		totals + " --where kind=R":             `no column named "kind"`,
		totals + " --postgres 99":              "from 10 to 18",
		totals + " --postgres 18 --policy lru": "which --policy leaves out",
	} {
		o := call(t.Context(), "", strings.Fields("inspect "+traces+"inputs/"+line)...)
		assert.NotEqual(t, exitOK, o.status, line)
		assert.Contains(t, o.stderr, want)
	}
}

func TestThePageGoesWhereTheSystemTakesItsPath(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("far/deep", 0o777))
	require.NoError(t, os.Mkdir("far/pages", 0o777))
	if err := os.Symlink("far/deep", "link"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs links that are followed before a ..")
	}
	succeed(t, "inspect --first 100 --html link/../pages/p.html")
	page, err := os.ReadFile("far/pages/p.html")
	require.NoError(t, err)
	assert.Contains(t, string(page), "pool size (MB)")
	assert.Contains(t, string(page), `class="wide"`)
}

func TestARaceWarnsOfItsTraceButNotOfSizing(t *testing.T) {
	for _, command := range []string{"replay", "sweep " + traces + "pgbench-pg18.waldump.gz"} {
		assert.Empty(t, decode(t, command+" --first 10000 --strategy chained --rounds 1").Warnings, command)
	}
	o := call(t.Context(), "7\n", strings.Fields("replay - --sector-size 512 --strategy chained --rounds 1 -o benchstat")...)
	assert.Contains(t, o.stdout, "--sector-size has no effect")
	assert.Contains(t, o.stderr, "--sector-size has no effect")
}

type zeros[K comparable] struct{}

func (zeros[K]) ReadPage(_ context.Context, _ K, page []byte) error { clear(page); return nil }
func (zeros[K]) WritePage(context.Context, K, []byte) error         { return nil }
func (zeros[K]) Sync(context.Context) error                         { return nil }

// agreesWithThePool records a skewed load with some new pages.
func agreesWithThePool[K comparable](t *testing.T, keyOf func(n uint32) K) {
	const frames = 200
	for name, policy := range map[string]bufpool.Policy{"clock": bufpool.Clock, "adaptive": bufpool.Adaptive} {
		pool, err := bufpool.New(bufpool.Config[K]{Store: zeros[K]{}, Frames: frames, PageSize: 512, Policy: policy, NoBackgroundWriter: true})
		require.NoError(t, err)
		var recording strings.Builder
		stop, random := pool.Record(&recording), rand.New(rand.NewPCG(1, 1))
		for i := range 10_000 {
			fetch := pool.Get
			if i%20 == 0 {
				fetch = pool.Create
			}
			page, err := fetch(t.Context(), keyOf(random.Uint32N(1+random.Uint32N(2000))))
			require.NoError(t, err)
			page.Release()
		}
		require.NoError(t, stop())
		r := decode(t, fmt.Sprintf("inspect --policy %s --frames %d %s", name, frames, saved(t, recording.String())))
		assert.EqualValues(t, pool.Stats().Misses, r.Policies[0].Misses, name)
		require.NoError(t, pool.Close())
	}
}

func TestInspectGivesTheMissesOfThePoolThatWasRecorded(t *testing.T) {
	type padded struct {
		File  uint8
		Block uint64
	}
	agreesWithThePool(t, func(n uint32) uint64 { return uint64(n) })
	agreesWithThePool(t, func(n uint32) padded { return padded{uint8(n % 3), uint64(n)} })
	agreesWithThePool(t, func(n uint32) mapping.Tag { return mapping.Tag{RelFile: mapping.RelFile{Relation: n % 3}, Block: n} })
}

// This is the manual's recipe. Every third page is hot, and there are three banks or six.
func TestReplayGivesTheReadsOfAnSLRU(t *testing.T) {
	for _, buffers := range []int{48, 96, 128} {
		cache, err := slru.Open(slru.Config{Dir: t.TempDir(), Buffers: buffers, Recovery: true})
		require.NoError(t, err)
		var pages strings.Builder
		random := rand.New(rand.NewPCG(1, 1))
		for range 3000 {
			page := 1 + random.Int64N(1+random.Int64N(100))*(1+2*random.Int64N(2))
			fmt.Fprintln(&pages, page)
			require.NoError(t, cache.View(page, func([]byte) {}))
		}
		r := decode(t, fmt.Sprintf("replay --strategy banked --hash trivial --rounds 1 --frames %d %s", buffers, saved(t, pages.String())))
		assert.EqualValues(t, cache.Stats().Reads, r.Rows[0].Misses, buffers)
		require.NoError(t, cache.Close())
	}
}
