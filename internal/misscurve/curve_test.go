package misscurve

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A hotPool has page k in frame k, and never misses. It is small enough to be sampled whole.
type hotPool struct {
	*Curve
	stateMu   sync.Mutex
	fetches   int64
	misses    int64
	unwatched [minMiniature]bool
}

func newHotPool() *hotPool {
	p := new(hotPool)
	p.Curve = New(p, policy.NewClock, minMiniature)
	return p
}

func (p *hotPool) locked(f func()) {
	p.stateMu.Lock()
	defer p.stateMu.Unlock()
	f()
}

func (p *hotPool) Counts() (c Counts) {
	p.locked(func() { c.Fetches, c.Misses = p.fetches, p.misses })
	return c
}

func (p *hotPool) Watch(frame mapping.Slot)   { p.locked(func() { p.unwatched[frame] = false }) }
func (p *hotPool) Unwatch(frame mapping.Slot) { p.locked(func() { p.unwatched[frame] = true }) }
func (p *hotPool) WatchAll()                  { p.locked(func() { clear(p.unwatched[:]) }) }

// hit reports whether the frame was watched.
func (p *hotPool) hit(k int) (watched bool) {
	p.locked(func() { p.fetches, watched = p.fetches+1, !p.unwatched[k] })
	if watched {
		p.Observe(Ref{Key: key.Load(uint64(k)), Hit: true}, mapping.Slot(k), true)
	}
	return watched
}

// loop hits every page in turn, and returns how many of the hits were on watched frames.
func (p *hotPool) loop(hits int) (watched int) {
	for i := range hits {
		if p.hit(i % minMiniature) {
			watched++
		}
		if i%minMiniature == minMiniature-1 {
			synctest.Wait()
		}
	}
	return watched
}

func running(t *testing.T, test func(*testing.T, *hotPool)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		p := newHotPool()
		go p.Run(ctx)
		test(t, p)
	})
}

const burst = 2 * observationsPerInterval

func TestAFastLoadIsObservedInBursts(t *testing.T) {
	running(t, func(t *testing.T, p *hotPool) {
		for n := range int64(2) {
			// In the pause each frame reports one hit, and no more.
			assert.Equal(t, burst+minMiniature, p.loop(2*burst))
			points := p.Points()
			assert.Equal(t, (n+1)*burst, points[0].Samples)
			assert.InDelta(t, 1, points[0].MissRatio, 0.01, "the pause counts as the burst did")
			assert.Zero(t, points[own].MissRatio)
			time.Sleep(burst * timePerObservation)
			synctest.Wait()
		}
	})
}

func TestALoadThatKeepsChangingIsObservedNoMoreOnAverage(t *testing.T) {
	running(t, func(t *testing.T, p *hotPool) {
		const rounds, tick = 12, time.Second / 2
		for range rounds {
			p.loop(burst + minMiniature)
			p.locked(func() { p.fetches, p.misses = p.fetches+burst, p.misses+burst })
			time.Sleep(tick)
			synctest.Wait()
		}
		samples := p.Points()[0].Samples
		assert.Greater(t, samples, int64(3*burst))
		assert.LessOrEqual(t, samples, int64((rounds*tick+maxDebt)/timePerObservation+burst))
	})
}

func TestTheGap(t *testing.T) {
	modelOf := func(r ratios) model { return model{r, r[own], true} }
	cold, hot := modelOf(ratios{1, .9, .8, .4, 0}), modelOf(ratios{.6, .2, 0, 0, 0})
	for name, c := range map[string]struct {
		before, after model
		want          ratios
	}{
		"is like the load after it": {cold, hot, hot.simulated},
		"is a mix of two loads":     {cold, hot, ratios{.8, .55, .4, .2, 0}},
		"misses more than either":   {hot, hot, ratios{.8, .6, .5, .5, .5}},
		"has no model":              {model{}, model{}, ratios{.3, .3, .3, .3, .3}},
	} {
		e := estimate{gap: tally{1e6, 1e6 * c.want[own]}, beforeGap: c.before}
		e.closeGap(c.after)
		got := e.ratios()
		assert.InDeltaSlice(t, c.want[:], got[:], 1e-9, name)
	}
}

func TestASlowLoadIsObservedWhole(t *testing.T) {
	running(t, func(t *testing.T, p *hotPool) {
		for range 6 {
			time.Sleep(burst / 4 * timePerObservation)
			assert.Equal(t, burst/4, p.loop(burst/4))
		}
		assert.EqualValues(t, 6*burst/4, p.Points()[0].Samples)
	})
}

func TestRestartEndsAPause(t *testing.T) {
	running(t, func(t *testing.T, p *hotPool) {
		p.loop(burst + minMiniature)
		p.Restart(minMiniature)
		synctest.Wait()
		assert.Equal(t, Point{Frames: minMiniature / 4}, p.Points()[0])
		p.loop(minMiniature)
		assert.EqualValues(t, minMiniature, p.Points()[0].Samples)
	})
}

func TestAHotPageIsObservedAFewTimesAnEpoch(t *testing.T) {
	p := newHotPool()
	for range 100 {
		p.hit(0)
	}
	assert.EqualValues(t, hitsPerEpoch+1, p.Points()[0].Samples, "its first reference ended an epoch")
	for k := range minMiniature / 4 / framesPerEpoch {
		assert.False(t, p.hit(0))
		p.hit(1 + k)
	}
	assert.True(t, p.hit(0))
}

func TestAnObservationThatMayNotWaitIsCountedWithTheNext(t *testing.T) {
	p := newHotPool()
	p.mu.Lock()
	p.Observe(Ref{}, 0, false)
	p.mu.Unlock()
	assert.Zero(t, p.Points()[0].Samples)
	p.Observe(Ref{}, 0, false)
	assert.EqualValues(t, 1, p.Points()[0].Samples)
	assert.Equal(t, [sizes]int64{2, 2, 2, 2, 2}, p.simulation.misses)
}

func TestARunOfPagesHasItsShareInTheSample(t *testing.T) {
	const frames, rate = 16 * minMiniature, 16
	c := New(new(hotPool), policy.NewClock, frames)
	for name, keyOf := range map[string]func(uint32) key.Words{
		"numbers":     func(i uint32) key.Words { return key.Load(uint64(i)) },
		"offsets":     func(i uint32) key.Words { return key.Load(uint64(i) * 8192) },
		"high halves": func(i uint32) key.Words { return key.Words{A: 7, B: uint64(i) << 32} },
		"third words": func(i uint32) key.Words { return key.Words{A: 1663, B: 16384, C: uint64(i)} },
	} {
		sampled := 0
		for i := range uint32(frames) {
			if c.Samples(keyOf(1000 + i)) {
				sampled++
			}
		}
		assert.InDelta(t, frames/rate, sampled, 8, name)
	}
}

func TestCorrection(t *testing.T) {
	for name, c := range map[string]struct {
		simulated, want ratios
	}{
		"none is needed":        {ratios{.8, .6, .4, .2, 0}, ratios{.8, .6, .4, .2, 0}},
		"it fades towards none": {ratios{1, .7, .4, .2, 0}, ratios{1, .74, .44, .22, 0}},
		"everything misses":     {ratios{1.03, 1.03, 1.03, 1.03, 1.03}, ratios{1, 1, 1, 1, 1}},
		"a loop only just fits": {ratios{1, 1, 1, 0, 0}, ratios{.95, .95, 0, 0, 0}},
	} {
		got := c.simulated.corrected(c.want[own])
		assert.InDeltaSlice(t, c.want[:], got[:], 1e-9, name)
	}
}

// randomRef has every kind, on so many pages.
func randomRef(random *rand.Rand, pages uint64) Ref {
	return Ref{Key: key.Load(random.Uint64N(pages)), Kind: Kind(random.IntN(int(Drop) + 1)), Ring: random.IntN(4) == 0, Failed: random.IntN(8) == 0}
}

func TestTheMiniaturesAgreeWithThePages(t *testing.T) {
	for _, newPolicy := range []policy.Constructor{policy.NewAdaptive, policy.NewClock} {
		for _, frames := range []int{1, 3, 40} {
			s, random := newSimulation(newPolicy, frames), rand.New(rand.NewPCG(1, uint64(frames)))
			for range 20_000 {
				s.play(randomRef(random, 10*uint64(frames)), 1)
			}
			held := map[uint64]*page{}
			for i := range s.miniatures {
				m, recount := &s.miniatures[i], miniature{}
				for slot, f := range m.frames {
					recount.count(f, 1)
					if f.page != nil {
						require.EqualValues(t, slot+1, f.page.slots[i])
						held[f.page.hash] = f.page
					}
				}
				assert.Equal(t, recount.empty, m.empty)
				assert.Equal(t, recount.prefetched, m.prefetched)
			}
			assert.Equal(t, held, s.pages)
		}
	}
}

func TestMemoryDoesNotGrowWithThePool(t *testing.T) {
	if testing.Short() {
		t.Skip("it turns the miniatures over many times")
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for _, frames := range []int{1 << 14, 1 << 22} {
		before := heap()
		c, random := New(new(hotPool), policy.NewAdaptive, frames), rand.New(rand.NewPCG(1, 2))
		for range 100_000 {
			c.Observe(Ref{Key: key.Load(random.Uint64N(20_000))}, 0, true)
		}
		took := heap() - before
		t.Logf("%d frames: %.2f MiB", frames, took)
		assert.Less(t, took, 1.25)
		runtime.KeepAlive(c)
	}
}
