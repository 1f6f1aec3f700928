package slru_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/measure"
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

// reportRatio times two runs in the same rounds, and reports the first's time
// over the second's.
func reportRatio(b *testing.B, first, second measure.Contestant) {
	var timings []measure.Timing
	for b.Loop() {
		var err error
		timings, err = measure.Interleave(b.Context(), measure.Options{Rounds: 31}, first, second)
		require.NoError(b, err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(timings[0].Median, first.Name+"-ns")
	b.ReportMetric(timings[1].Median, second.Name+"-ns")
	b.ReportMetric(measure.Compare(timings[0], timings[1]).Median, first.Name+"/"+second.Name)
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
	reportRatio(b, sized("131072buffers", 131072), sized("64buffers", 64))
}

// The ratio should be at least 1.7. The banks are neighbours, and each goroutine
// takes turns between two pages, so that every hit writes its bank's counter.
func BenchmarkTwoBanks(b *testing.B) {
	cache := open(b, build(b, slru.Config{Buffers: 64}, upTo(8)...))
	banks := []func(worker, n int) error{viewing(cache, 0, 4), viewing(cache, 1, 5)}
	work := func(worker, n int) error { return banks[worker](worker, n) }
	reportRatio(b,
		measure.Contestant{Name: "one", Run: measure.Parallel(1, work)},
		measure.Contestant{Name: "two", Run: measure.Parallel(2, work)})
}

// A miss here finds its page in the system's cache, and evicts a clean one.
func BenchmarkMiss(b *testing.B) {
	pages := upTo(64)
	work := viewing(open(b, build(b, slru.Config{Buffers: 16}, pages...)), pages...)
	b.ReportAllocs()
	b.ResetTimer()
	require.NoError(b, work(0, b.N))
}
