package bufpool

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/misscurve"
	"github.com/bufmap/bufmap/mapping"
)

func withCurve(c Config[uint64]) Config[uint64] {
	c.MissCurve = true
	return c
}

func ignorePage([]byte) error { return nil }

func missRatio(s Stats) float64 { return float64(s.Misses) / float64(s.Hits+s.Misses) }

// A curveLoad makes the same calls of any pool.
type curveLoad func(t *testing.T, p *Pool[uint64], random *rand.Rand)

// In a bubble no time passes, so a curve's first pause lasts to the end of the load.
func (load curveLoad) on(t *testing.T, c Config[uint64]) (stats Stats, points []MissPoint) {
	synctest.Test(t, func(t *testing.T) {
		c.PageSize, c.Runs = 8, nullRuns{}
		p := newNullPool(t, withoutBanks(t, c))
		load(t, p, rand.New(rand.NewPCG(1, 2)))
		synctest.Wait()
		stats, points = p.Stats(), p.MissCurve()
	})
	return stats, points
}

// check compares the curve of a pool with real pools of its points' sizes.
func (load curveLoad) check(t *testing.T, c Config[uint64], tolerance float64) {
	for _, c.Policy = range []Policy{Adaptive, Clock} {
		stats, points := load.on(t, withCurve(c))
		require.Len(t, points, 5)
		assert.InDelta(t, missRatio(stats), points[2].MissRatio, 1e-9)
		for _, point := range points {
			other := c
			other.Frames = point.Frames
			stats, _ := load.on(t, other)
			t.Logf("policy %d, %d frames: %.2f points off", c.Policy, point.Frames, 100*math.Abs(missRatio(stats)-point.MissRatio))
			assert.InDelta(t, missRatio(stats), point.MissRatio, tolerance, "policy %d, %d frames", c.Policy, point.Frames)
		}
	}
}

type nullRuns struct{}

func (nullRuns) ReadPages(context.Context, uint64, [][]byte) error  { return nil }
func (nullRuns) WritePages(context.Context, uint64, [][]byte) error { return nil }

// viewing is a load of so many Views.
func viewing(n int, next func(i uint64, random *rand.Rand) uint64) curveLoad {
	return func(t *testing.T, p *Pool[uint64], random *rand.Rand) {
		for i := range uint64(n) {
			if err := p.View(t.Context(), next(i, random), ignorePage); err != nil {
				t.Fatal(err)
			}
			if i%1024 == 0 {
				synctest.Wait()
			}
		}
	}
}

// skewed returns one of so many pages, the lower the likelier.
func skewed(random *rand.Rand, pages uint64) uint64 {
	return random.Uint64N(1 + random.Uint64N(1+random.Uint64N(pages)))
}

func TestMissCurveMatchesRealPools(t *testing.T) {
	if testing.Short() || invariants.Race {
		t.Skip("it makes millions of fetches")
	}
	const size, n = 4096, 200_000
	for name, load := range map[string]curveLoad{
		"skewed":    viewing(n, func(_ uint64, r *rand.Rand) uint64 { return skewed(r, 16*size) }),
		"scattered": viewing(n, func(_ uint64, r *rand.Rand) uint64 { return rand.NewPCG(r.Uint64N(3*size), 1).Uint64() }),
		"a loop":    viewing(n, func(i uint64, _ *rand.Rand) uint64 { return i % (3 * size / 2) }),
		"a hot set beside a scan": viewing(n, func(i uint64, r *rand.Rand) uint64 {
			return []uint64{size + i/2, r.Uint64N(size * 7 / 10)}[i%2]
		}),
		"all hot, and mostly in a pause": viewing(5*n, func(_ uint64, r *rand.Rand) uint64 { return r.Uint64N(size) }),
	} {
		t.Run(name, func(t *testing.T) { load.check(t, sized(size), 0.025) })
	}
	t.Run("with the background writer", func(t *testing.T) {
		viewing(n, func(_ uint64, r *rand.Rand) uint64 { return skewed(r, 16*size) }).check(t, Config[uint64]{Frames: size}, 0.025)
	})
}

// The first phase of each load ends in a pause.
func TestMissCurveFollowsALoadThatChanges(t *testing.T) {
	if testing.Short() || invariants.Race {
		t.Skip("it makes millions of fetches")
	}
	const size, n = 512, 70_000
	uniform := func(pages uint64) curveLoad {
		return viewing(n, func(i uint64, r *rand.Rand) uint64 {
			if i%1024 == 0 {
				time.Sleep(2 * time.Millisecond)
			}
			return r.Uint64N(pages)
		})
	}
	create := func(t *testing.T, p *Pool[uint64], _ *rand.Rand) {
		for k := range uint64(n) {
			pg, err := p.Create(t.Context(), n+k)
			require.NoError(t, err)
			pg.Release()
			if k%1024 == 0 {
				synctest.Wait()
			}
		}
	}
	for name, phases := range map[string][2]curveLoad{
		"a bulk load, then misses": {create, viewing(n, func(_ uint64, r *rand.Rand) uint64 { return r.Uint64N(n) })},
		"a bulk load, then hits":   {create, uniform(size * 3 / 4)},
		"more misses":              {uniform(3 * size), uniform(n)},
		"fewer misses":             {uniform(n), uniform(size * 3 / 4)},
	} {
		t.Run(name, func(t *testing.T) {
			curveLoad(func(t *testing.T, p *Pool[uint64], random *rand.Rand) {
				phases[0](t, p, random)
				phases[1](t, p, random)
			}).check(t, sized(size), 0.025)
		})
	}
}

// A flakyStore cannot read while it is down.
type flakyStore struct {
	nullStore[uint64]
	nullRuns
	down atomic.Bool
}

func (s *flakyStore) ReadPage(ctx context.Context, k uint64, _ []byte) error {
	return s.ReadPages(ctx, k, nil)
}

func (s *flakyStore) ReadPages(context.Context, uint64, [][]byte) error {
	if s.down.Load() {
		return errInjected
	}
	return nil
}

// A read that fails brings in no page, and costs nothing to a size that has the page.
func TestMissCurveThroughAnOutage(t *testing.T) {
	const size, steps = 128, 2000
	type pool = *Pool[uint64]
	var dump bytes.Buffer
	curveLoad(func(t *testing.T, p pool, random *rand.Rand) {
		viewing(size, func(i uint64, _ *rand.Rand) uint64 { return 3*size + i })(t, p, random)
		require.NoError(t, p.Dump(&dump))
	}).on(t, sized(size))
	for name, call := range map[string]func(ctx context.Context, p pool, k uint64){
		"Get": func(ctx context.Context, p pool, k uint64) { _ = touch(ctx, p, k) },
		"Prefetch": func(ctx context.Context, p pool, k uint64) {
			p.Prefetch(ctx, k)
			synctest.Wait()
		},
		"ViewEach": func(ctx context.Context, p pool, k uint64) {
			_ = p.ViewEach(ctx, slices.Values([]uint64{k, k + 1}), func(uint64, []byte) error { return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			curveLoad(func(t *testing.T, p pool, random *rand.Rand) {
				store := new(flakyStore)
				p.config.Store, p.config.Runs = store, store
				store.down.Store(true)
				_ = p.Prewarm(t.Context(), bytes.NewReader(dump.Bytes()))
				// The second phase leaves the pages of the first only to the larger sizes.
				for i, phase := range []struct{ first, pages uint64 }{{0, size}, {4 * size, 2 * size}, {0, 4 * size}, {0, 4 * size}} {
					store.down.Store(i == 2)
					for range steps {
						k := phase.first + random.Uint64N(phase.pages)
						call(t.Context(), p, k)
						_ = p.View(t.Context(), k, ignorePage)
					}
				}
			}).check(t, sized(size), 0.02)
		})
	}
}

// These pools are sampled whole, so any error is in what the curve makes of the call.
func TestMissCurveFollowsEveryKindOfReference(t *testing.T) {
	const size, steps = 128, 2000
	type pool = *Pool[uint64]
	each := func(uint64, []byte) error { return nil }
	for name, call := range map[string]func(ctx context.Context, p pool, ring *Ring[uint64], k uint64) error{
		"Get": func(ctx context.Context, p pool, _ *Ring[uint64], k uint64) error { return touch(ctx, p, k) },
		"TryView": func(_ context.Context, p pool, _ *Ring[uint64], k uint64) error {
			p.TryView(k%(size/8), func([]byte) {})
			return nil
		},
		"Create": func(ctx context.Context, p pool, _ *Ring[uint64], k uint64) error {
			pg, err := p.Create(ctx, k)
			if err != nil {
				return err
			}
			pg.Release()
			return p.Flush(ctx)
		},
		"Drop": func(ctx context.Context, p pool, _ *Ring[uint64], k uint64) error { return p.Drop(ctx, k) },
		"ViewEach": func(ctx context.Context, p pool, _ *Ring[uint64], k uint64) error {
			return p.ViewEach(ctx, slices.Values([]uint64{k, k + 1, k + 2}), each)
		},
		"Prefetch": func(ctx context.Context, p pool, _ *Ring[uint64], k uint64) error {
			p.Prefetch(ctx, k)
			synctest.Wait()
			return touch(ctx, p, k)
		},
		"a ring": func(ctx context.Context, _ pool, ring *Ring[uint64], k uint64) error {
			pg, err := ring.Get(ctx, k)
			if err == nil {
				pg.Release()
			}
			return err
		},
		"a ring's Prefetch": func(ctx context.Context, _ pool, ring *Ring[uint64], k uint64) error {
			ring.Prefetch(ctx, k)
			synctest.Wait()
			return ring.View(ctx, k, ignorePage)
		},
	} {
		t.Run(name, func(t *testing.T) {
			curveLoad(func(t *testing.T, p pool, random *rand.Rand) {
				ring, err := p.NewRing(1)
				require.NoError(t, err)
				for range steps {
					require.NoError(t, p.View(t.Context(), skewed(random, 8*size), ignorePage))
					require.NoError(t, call(t.Context(), p, ring, skewed(random, 8*size)))
				}
			}).check(t, sized(size), 0.015)
		})
	}
}

func TestMissCurveTakesAPutForTheFetchThatItReplaces(t *testing.T) {
	_, want := viewing(5000, func(_ uint64, r *rand.Rand) uint64 { return skewed(r, 500) }).on(t, withCurve(sized(64)))
	_, got := curveLoad(func(t *testing.T, p *Pool[uint64], random *rand.Rand) {
		for range 5000 {
			if k := skewed(random, 500); !p.TryView(k, func([]byte) {}) {
				require.NoError(t, p.Put(t.Context(), k, make([]byte, 8)))
			}
		}
	}).on(t, withCurve(sized(64)))
	assert.Equal(t, want, got)
}

func TestMissCurveAfterPrewarm(t *testing.T) {
	const size = 128
	var dump bytes.Buffer
	curveLoad(func(t *testing.T, p *Pool[uint64], random *rand.Rand) {
		viewing(size, func(i uint64, _ *rand.Rand) uint64 { return i })(t, p, random)
		require.NoError(t, p.Dump(&dump))
	}).on(t, sized(size))
	curveLoad(func(t *testing.T, p *Pool[uint64], random *rand.Rand) {
		require.NoError(t, p.Prewarm(t.Context(), bytes.NewReader(dump.Bytes())))
		viewing(20*size, func(_ uint64, r *rand.Rand) uint64 { return r.Uint64N(size) })(t, p, random)
	}).check(t, sized(size), 0.04)
}

func TestMissCurveChangesNoEviction(t *testing.T) {
	for _, c := range []Config[uint64]{sized(24), clocked(sized(24))} {
		var cached [2][]uint64
		load := func(cached *[]uint64) curveLoad {
			return func(t *testing.T, p *Pool[uint64], random *rand.Rand) {
				for i := range 10_000 {
					k, other := skewed(random, 200), 200+skewed(random, 200)
					pg, err := p.Get(t.Context(), k)
					require.NoError(t, err)
					if i%16 == 0 {
						pg.Lock()
						pg.MarkDirty(0)
						pg.Unlock()
					}
					pg.Release()
					// The policy must not see a pin where there would have been a hazard pointer.
					require.NoError(t, p.View(t.Context(), k, func([]byte) error { return touch(t.Context(), p, other) }))
				}
				for k := range p.All() {
					*cached = append(*cached, k)
				}
			}
		}
		off, _ := load(&cached[0]).on(t, c)
		on, _ := load(&cached[1]).on(t, withCurve(c))
		assert.Equal(t, off, on)
		assert.Equal(t, cached[0], cached[1])
	}
}

// A stallingCurve stops in Unwatch, where the estimator holds its lock.
type stallingCurve struct {
	*misscurve.Watcher
	resume chan struct{}
}

func (c stallingCurve) Unwatch(mapping.Slot) { <-c.resume }

func TestTryViewDoesNotWaitForTheMissCurve(t *testing.T) {
	schedule(t, sized(4), func(t *testing.T, r *rig) {
		c := stallingCurve{misscurve.NewWatcher(&r.table, func() (_, _ int64) { return 0, 0 }, policies[Adaptive]), make(chan struct{})}
		c.Curve, r.curve = misscurve.New(c, policies[Adaptive], 4), &missCurve[uint64]{Watcher: c.Watcher, pool: r.Pool}
		r.read(1)
		hot := r.start(func(ctx context.Context) (err error) {
			for i := 0; i < 10 && err == nil; i++ {
				err = touch(ctx, r.Pool, 2)
			}
			return err
		}).waits()
		for range 2 { // with a pin, and then with a hazard pointer
			assert.True(t, r.TryView(1, func([]byte) {}))
		}
		close(c.resume)
		hot.returns(nil)
	})
}

func TestMissCurveOfAnIdlePool(t *testing.T) {
	assert.Nil(t, newNullPool(t, sized(8)).MissCurve())
	for size, want := range map[int][]MissPoint{
		1:    {{Frames: 1}, {Frames: 1}, {Frames: 1}, {Frames: 2}, {Frames: 4}},
		7:    {{Frames: 1}, {Frames: 3}, {Frames: 7}, {Frames: 14}, {Frames: 28}},
		1001: {{Frames: 250}, {Frames: 500}, {Frames: 1001}, {Frames: 2002}, {Frames: 4004}},
	} {
		assert.Equal(t, want, newNullPool(t, withCurve(sized(size))).MissCurve())
	}
}

func TestMissCurveOfATinyPool(t *testing.T) {
	for _, size := range []int{1, 2, 5} {
		viewing(2000, func(_ uint64, r *rand.Rand) uint64 { return skewed(r, 40) }).check(t, sized(size), 0.02)
	}
}

func TestMissCurveStartsAgainAfterResize(t *testing.T) {
	const pages = 2048
	hot := viewing(20*pages, func(_ uint64, r *rand.Rand) uint64 { return r.Uint64N(pages) })
	curveLoad(func(t *testing.T, p *Pool[uint64], random *rand.Rand) {
		hot(t, p, random)
		for _, step := range []struct {
			frames int
			want   []float64
		}{
			{2 * pages, []float64{0.5, 0, 0, 0, 0}},
			{2 * pages, []float64{0.5, 0, 0, 0, 0}},
			{pages, []float64{0.75, 0.5, 0, 0, 0}},
		} {
			require.NoError(t, p.Resize(t.Context(), step.frames))
			assert.Equal(t, MissPoint{Frames: step.frames}, p.MissCurve()[2])
			hot(t, p, random)
			for i, point := range p.MissCurve() {
				assert.InDelta(t, step.want[i], point.MissRatio, 0.04, "%d frames, in a pool of %d", point.Frames, step.frames)
			}
		}
	}).on(t, withCurve(sized(4*pages)))
}

// The bubble also fails the test if the curve's goroutine is left.
func TestMissCurveOutlastsAFailedResizeAndClose(t *testing.T) {
	schedule(t, withCurve(sized(2)), func(t *testing.T, r *rig) {
		r.write(1, 1)
		r.write(2, 1)
		r.read(1)
		want := r.MissCurve()
		assert.Equal(t, MissPoint{Frames: 1, MissRatio: 1, Samples: 3}, want[0])

		r.fail(inWrite, 2, errInjected)
		require.ErrorIs(t, r.Resize(t.Context(), 1), errInjected)
		assert.Equal(t, want, r.MissCurve())

		r.fail(inWrite, 2, nil)
		require.NoError(t, r.Close())
		assert.Equal(t, want, r.MissCurve())
	})
}

// BenchmarkMissCurve times View with the curve on and off, on a pool whose pages are all
// hot. It compares total times, since a median would leave out the curve's bursts. The
// pauses go on in the other pool's turns, so the cost that it reports is about double.
func BenchmarkMissCurve(b *testing.B) {
	for _, size := range []int{1 << 12, 1 << 17} {
		for _, goroutines := range []int{1, 2} {
			b.Run(fmt.Sprintf("frames=%d/goroutines=%d", size, goroutines), func(b *testing.B) {
				random, probes := rand.New(rand.NewPCG(1, 2)), make([]mapping.Tag, 1<<18)
				for i := range probes {
					probes[i] = tagOf(random.IntN(size))
				}
				var views [2]func(n int) (int, error)
				for i := range views {
					p := newNullPool(b, Config[mapping.Tag]{Frames: size, PageSize: 8, MissCurve: i == 1})
					ctx, cursors := b.Context(), []cursor{{}, {at: len(probes) / 2}}
					views[i] = measure.Parallel(goroutines, func(worker, n int) (err error) {
						for c := &cursors[worker]; n > 0 && err == nil; c.at, n = (c.at+1)%len(probes), n-1 {
							err = p.View(ctx, probes[c.at], ignorePage)
						}
						return err
					})
				}
				var took [2]time.Duration
				var ratios []float64
				for b.Loop() {
					var round [2]time.Duration
					for turn := range 2 {
						began := time.Now()
						_, err := views[turn](1 << 18)
						round[turn] = time.Since(began)
						took[turn] += round[turn]
						require.NoError(b, err)
					}
					ratios = append(ratios, float64(round[1])/float64(round[0]))
				}
				b.ReportMetric(measure.NewEstimate(ratios).Median, "x-off-median")
				b.ReportMetric(float64(took[1])/float64(took[0]), "x-off")
			})
		}
	}
}
