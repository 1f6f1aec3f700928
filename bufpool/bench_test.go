package bufpool

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// A cursor is one goroutine's place in the probes, in a cache line of its own.
type cursor struct {
	at int
	_  [120]byte
}

// BenchmarkHit times Get plus Release on random pages of a full pool, beside the
// bare lookup that is a part of it.
func BenchmarkHit(b *testing.B) {
	for _, size := range []int{2032, 1 << 14, 1 << 17, 1 << 20} {
		b.Run(fmt.Sprint("frames=", size), func(b *testing.B) {
			p := newNullPool(b, Config[mapping.Tag]{Frames: size, PageSize: 8})
			for i := range size {
				require.NoError(b, touch(b.Context(), p, tagOf(i)))
			}
			random := rand.New(rand.NewPCG(1, 2))
			probes := make([]mapping.Tag, 1<<20)
			for i := range probes {
				probes[i] = tagOf(random.IntN(size))
			}
			for _, goroutines := range []int{1, 2} {
				b.Run(fmt.Sprint("goroutines=", goroutines), func(b *testing.B) { benchHit(b, p, probes, goroutines) })
			}
			require.EqualValues(b, size, p.Stats().Misses)
		})
	}
}

func benchHit(b *testing.B, p *Pool[mapping.Tag], probes []mapping.Tag, goroutines int) {
	ctx, cursors := b.Context(), []cursor{{}, {at: len(probes) / 2}}
	contestant := func(name string, visit func([]mapping.Tag) error) measure.Contestant {
		return measure.Contestant{Name: name, Run: measure.Parallel(goroutines, func(worker, n int) error {
			for c := &cursors[worker]; n > 0; {
				run := probes[c.at:min(c.at+n, len(probes))]
				c.at, n = (c.at+len(run))%len(probes), n-len(run)
				if err := visit(run); err != nil {
					return err
				}
			}
			return nil
		})}
	}
	get := contestant("get", func(keys []mapping.Tag) error {
		for _, k := range keys {
			pg, err := p.Get(ctx, k)
			if err != nil {
				return err
			}
			pg.Release()
		}
		return nil
	})
	lookup := contestant("lookup", func(keys []mapping.Tag) error {
		for _, k := range keys {
			if _, found := p.mapper.Lookup(k); !found {
				return fmt.Errorf("%v is not mapped", k)
			}
		}
		return nil
	})
	var timings []measure.Timing
	for b.Loop() {
		var err error
		timings, err = measure.Interleave(ctx, measure.Options{}, get, lookup)
		require.NoError(b, err)
	}
	b.ReportMetric(timings[0].Median, "ns/op")
	b.ReportMetric(measure.Compare(timings[0], timings[1]).Median, "x-lookup")
}
