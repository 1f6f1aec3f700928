package slru_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/slru"
)

// viewing returns work that views the pages in turn, and checks a byte of each.
func viewing(cache *slru.Cache, pages ...int64) func(worker, n int) error {
	want := make([]byte, len(pages))
	for i, page := range pages {
		want[i] = pattern(page)[0]
	}
	return func(_, n int) error {
		for i := 0; n > 0; n-- {
			var got byte
			if err := cache.View(pages[i], func(p []byte) { got = p[0] }); err != nil {
				return err
			}
			if got != want[i] {
				return fmt.Errorf("page %d starts with %d, not %d", pages[i], got, want[i])
			}
			if i++; i == len(pages) {
				i = 0
			}
		}
		return nil
	}
}

// reportRatios times the contestants in the same rounds, and reports the first's
// time over each other's.
func reportRatios(b *testing.B, contestants ...measure.Contestant) {
	var timings []measure.Timing
	for b.Loop() {
		var err error
		timings, err = measure.Interleave(b.Context(), measure.Options{Rounds: 31}, contestants...)
		require.NoError(b, err)
	}
	first := contestants[0].Name
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(timings[0].Median, first+"-ns")
	for i, c := range contestants[1:] {
		b.ReportMetric(measure.Compare(timings[0], timings[i+1]).Median, first+"/"+c.Name)
	}
}

// The ratio should be at most 1.5. Every buffer of both caches is in use.
func BenchmarkHitBySize(b *testing.B) {
	hot := upTo(32)
	sized := func(name string, buffers int) measure.Contestant {
		cache := open(b, build(b, slru.Config{Buffers: buffers, Recovery: true}, hot...))
		for page := range int64(buffers) {
			require.NoError(b, cache.View(page, ignore))
		}
		return measure.Contestant{Name: name, Run: measure.Parallel(1, viewing(cache, hot...))}
	}
	reportRatios(b, sized("131072buffers", 131072), sized("64buffers", 64))
}

// The first ratio should be at least 1.7. The banks are neighbours, and each
// goroutine takes turns between two pages, so that every hit writes its bank's
// counter. The second ratio is the machine's limit: the same work in two caches,
// which falls short of 2 when the processors are threads of one core.
func BenchmarkTwoBanks(b *testing.B) {
	config := build(b, slru.Config{Buffers: 64}, upTo(8)...)
	config.ReadOnly = true
	cache, other := open(b, config), open(b, config)
	together := func(name string, work ...func(worker, n int) error) measure.Contestant {
		run := measure.Parallel(len(work), func(worker, n int) error { return work[worker](worker, n) })
		return measure.Contestant{Name: name, Run: run}
	}
	reportRatios(b,
		together("one", viewing(cache, 0, 4)),
		together("two-banks", viewing(cache, 0, 4), viewing(cache, 1, 5)),
		together("two-caches", viewing(cache, 0, 4), viewing(other, 1, 5)))
}

// A miss here finds its page in the system's cache, and evicts a clean one.
func BenchmarkMiss(b *testing.B) {
	pages := upTo(64)
	work := viewing(open(b, build(b, slru.Config{Buffers: 16}, pages...)), pages...)
	b.ReportAllocs()
	b.ResetTimer()
	require.NoError(b, work(0, b.N))
}
