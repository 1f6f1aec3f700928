package sizing

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/trace"
)

func plan(t *testing.T, policies, sizes, warmup string) (p Plan) {
	t.Helper()
	if p.Policies = strings.Fields(policies); sizes != "" {
		require.NoError(t, p.Sizes.Set(sizes))
	}
	if warmup != "" {
		require.NoError(t, p.Warmup.Set(warmup))
	}
	return p
}

func try(ctx context.Context, p Plan, text string) (r report.Report, err error) {
	err = p.Run(ctx, trace.Source{Path: "-", Stdin: strings.NewReader(text)}, trace.Options{}, &r)
	return r, err
}

func run(t *testing.T, p Plan, text string) report.Report {
	t.Helper()
	r, err := try(t.Context(), p, text)
	require.NoError(t, err)
	return r
}

// loops goes ten times round a relation of 100 pages, and after each of its pages uses
// one page of another.
func loops() string {
	text := "reltablespace,reldatabase,relfilenode,relforknumber,relblocknumber\n"
	for i := range 100 {
		text += fmt.Sprintf("1,1,7,0,%d\n1,1,8,0,0\n", i)
	}
	_, lap, _ := strings.Cut(text, "\n")
	return text + strings.Repeat(lap, 9)
}

func TestSizesMeanWhatTheyDoInPostgreSQL(t *testing.T) {
	sizes := plan(t, "", "100,128MB,64kB,1GB, 1.5 mb,1TB,2MiB,20kB", "").Sizes
	for pageSize, want := range map[int64][]int{
		8192: {100, 16_384, 8, 131_072, 192, 1 << 27, 256, 2},
		4096: {100, 32_768, 16, 262_144, 384, 1 << 28, 512, 5},
	} {
		got, err := sizes.Frames(pageSize)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"4kB", "9TB", strings.Repeat("9", 400) + "GB"} {
		_, err := plan(t, "", text, "").Sizes.Frames(8192)
		assert.ErrorContains(t, err, "pages of 8192 bytes", text)
	}
}

func TestAWarmupIsPlayedAndNotCounted(t *testing.T) {
	for _, warmup := range []string{"200", "10%"} {
		r := run(t, plan(t, "lru all", "101", warmup), loops())
		assert.EqualValues(t, 1800, r.Trace.Counted())
		for _, p := range append(r.Policies, r.LRU...) {
			assert.Equal(t, p.Policy == "postgres", p.Misses > 0, p.Policy) // Its rings keep the loop out.
		}
		assert.Equal(t, []report.Relation{{Name: "1/1/7", References: 900}, {Name: "1/1/8", References: 900}}, r.Hot.Relations)
	}
	_, err := try(t.Context(), plan(t, "", "", "2000"), loops())
	assert.ErrorContains(t, err, "leaves none of the trace's 2000 references")
}

func TestAStreamedTraceGivesWhatALoadedOneDoes(t *testing.T) {
	for _, sizes := range []string{"", "1", "2", "100", "101", "500,2,100,100"} {
		streamed, loaded := run(t, plan(t, "lru", sizes, ""), loops()), run(t, plan(t, "lru", sizes, "0"), loops())
		assert.Equal(t, loaded, streamed, sizes)
		assert.Contains(t, streamed.LRU, streamed.Hot.Pool, "the relations' misses add up to those in the table")
	}
}

func TestTheHottestAreByReferencesAndByMisses(t *testing.T) {
	text := "reltablespace,reldatabase,relfilenode,relforknumber,relblocknumber\n"
	for relation := range 30 {
		text += strings.Repeat(fmt.Sprintf("1,1,%d,0,0\n", 100+relation), 50-relation)
	}
	hot := run(t, plan(t, "optimal clock", "8", ""), text+"1,1,5,0,1\n1,1,5,0,2\n").Hot
	assert.Equal(t, report.Pool{Policy: "clock", Frames: 8, Misses: 32}, hot.Pool)
	require.Len(t, hot.Relations, 11)
	assert.Equal(t, report.Relation{Name: "1/1/100", References: 50, Misses: 1}, hot.Relations[0])
	assert.Equal(t, report.Relation{Name: "1/1/5", References: 2, Misses: 2}, hot.Relations[10])
}

func TestTheSizesWorthChoosingStartTheirPlateaus(t *testing.T) {
	for want, misses := range map[string][]int64{
		"[0 2 5]": {1000, 990, 500, 490, 480, 100, 99, 98},
		"[0]":     {100, 100, 100},
		"[0 2]":   {100, 100, 0, 0},
		"[0 2 4]": {1000, 500, 250, 200, 50},
		"[0 1]":   {110, 100, 120},
	} {
		var pools []report.Pool
		for i, n := range misses {
			pools = append(pools, report.Pool{Frames: i, Misses: n})
		}
		var got []int
		for _, p := range worthChoosing(pools) {
			got = append(got, p.Frames)
		}
		assert.Equal(t, want, fmt.Sprint(got), misses)
	}
}

func TestTheConclusionSaysWhatEachStepBuys(t *testing.T) {
	assert.Equal(t, []string{
		"Under lru, a pool of 16 frames (0.125 MB) misses 50.0% of the references.",
		"Worth choosing: 128 frames (1 MB) misses 5.0%. That is 900 fewer misses than with 16, a cut of 89.9%.",
		"No larger pool can do better, since the misses that are left are first uses. --warmup leaves out the cold start.",
		"No policy can beat optimal, at 0.72x the misses of lru.",
	}, run(t, plan(t, "lru optimal", "16,64,1MB", ""), loops()).Conclusions)
	assert.Contains(t, run(t, Plan{}, "1\n2\n3\n").Conclusions[0], "No page is used twice")
}

func TestProgressClimbsToTheEndAndAnInterruptionStopsIt(t *testing.T) {
	var shares []float64
	p := plan(t, "all", "", "")
	p.Progress = func(done float64) { shares = append(shares, done) }
	run(t, p, loops())
	assert.IsNonDecreasing(t, shares)
	assert.InDelta(t, 1, shares[len(shares)-1], 1e-9)

	ctx, cancel := context.WithCancel(t.Context())
	p.Progress = func(float64) { cancel() }
	_, err := try(ctx, p, loops())
	assert.ErrorIs(t, err, context.Canceled)
}
