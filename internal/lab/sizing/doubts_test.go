package sizing

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/report"
)

// A server writes the lines that strace would for one table.
type server struct{ strings.Builder }

func (s *server) read(pid, block int) {
	fmt.Fprintf(&s.Builder, "%d pread64(3</d/base/5/16402>, \"\"..., 8192, %d) = 8192\n", pid, 8192*block)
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

func TestAWarningNeedsASignInTheTrace(t *testing.T) {
	small, large := lookupsBehind(128), lookupsBehind(1024)
	for name, c := range map[string]struct{ text, sizes, want string }{
		"behind a small pool":  {small, "", ""},
		"below a small pool":   {small, "16", "cannot speak for a smaller pool"},
		"behind a large pool":  {large, "", "seems taken behind a pool"},
		"far above it":         {large, "1GB", ""},
		"a loop":               {scans(1, 20), "16,400", ""},
		"scans in step":        {scans(3, 20), "400", "shared its reads"},
		"in step with no ring": {scans(3, 20), "800", ""},
		"mostly first reads":   {scans(1, 1), "", "any page that the server made counts as a miss"},
		"and writes are shown": {scans(1, 1) + "1 pwrite64(4</d/global/pg_control>, \"\"..., 296, 0) = 296\n", "", ""},
	} {
		warnings := run(t, plan(t, "postgres", c.sizes, ""), c.text).Warnings
		if c.want == "" {
			assert.Empty(t, warnings, name)
		} else if assert.Len(t, warnings, 1, name) {
			assert.Contains(t, warnings[0], c.want)
		}
	}
}

func TestTheConclusionStartsWellAboveAHiddenPool(t *testing.T) {
	behind := lookupsBehind(512)
	r := run(t, plan(t, "all", "", ""), behind)
	assert.Contains(t, r.Warnings[0], "at least about 512 frames")
	assert.Contains(t, r.Conclusions[0], "a pool of 2,048 frames")
	assert.Contains(t, r.Conclusions[len(r.Conclusions)-1], "from 2,048 frames on")
	assert.Contains(t, run(t, plan(t, "lru", "64,1024", ""), behind).Conclusions[0], "Give --frames 2048 or more")
}

func TestPostgresLeadsOnItsOwnTraceUntilScansNeedNoRing(t *testing.T) {
	r := run(t, plan(t, "all", "", ""), scans(1, 5))
	assert.Contains(t, r.Policies, report.Pool{Policy: "postgres", Frames: 200, Misses: 750})
	assert.Contains(t, r.Policies, report.Pool{Policy: "postgres", Frames: 1024, Misses: 200})
	assert.Equal(t, run(t, Plan{}, scans(1, 5)).LRU, r.LRU)
	assert.Equal(t, "Under postgres, a pool of 16 frames (0.125 MB) misses 980 times.", r.Conclusions[0])
	require.Len(t, r.Conclusions, 4)
	assert.Contains(t, r.Conclusions[1], "Worth choosing: 1,024 frames (8 MB) misses 200 times.")

	assert.Contains(t, run(t, plan(t, "all", "", ""), "1\n2\n1\n").Conclusions[0], "Under lru")
}
