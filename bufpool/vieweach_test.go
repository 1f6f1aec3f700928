package bufpool

import (
	"context"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type viewEach func(context.Context, iter.Seq[uint64], func(uint64, []byte) error) error

// shown returns the keys whose pages a scan showed.
func shown(t *testing.T, each viewEach, keys []uint64) (got []uint64, err error) {
	err = each(t.Context(), slices.Values(keys), func(k uint64, page []byte) error {
		versionIn(t, page, k)
		got = append(got, k)
		return nil
	})
	return got, err
}

func TestViewEachReadsMissingNeighboursInRuns(t *testing.T) {
	backwards := keysFrom(0, 128)
	slices.Reverse(backwards)
	var twoScans []uint64
	for k := range uint64(64) {
		twoScans = append(twoScans, k, 1000+k)
	}
	for name, c := range map[string]struct {
		keys       []uint64
		ring, runs int
	}{
		"forwards":  {keysFrom(0, 128), -1, 2},
		"backwards": {backwards, -1, 2},
		"two scans": {twoScans, -1, 4},
		"in a ring": {twoScans, 0, 8},
	} {
		t.Run(name, func(t *testing.T) {
			slowly(t, inRuns(sized(1024)), time.Millisecond, func(t *testing.T, p *Pool[uint64], store *slowStore) {
				each := p.ViewEach
				if ring, err := p.NewRing(c.ring); err == nil {
					each = ring.ViewEach
				}
				got, err := shown(t, each, c.keys)
				require.NoError(t, err)
				assert.Equal(t, c.keys, got)
				assert.Len(t, store.made(), c.runs)
				stats := p.Stats()
				assert.Equal(t, []int64{0, 128, 0}, []int64{stats.Hits, stats.Misses, stats.Prefetched})
			})
		})
	}
}

func TestViewEachOverlapsScatteredReadsWhereTheStoreIsSlow(t *testing.T) {
	var keys []uint64
	for k := range uint64(129) {
		keys = append(keys, 7*k)
	}
	for name, c := range map[string]struct {
		config  Config[uint64]
		latency time.Duration
		most    int
	}{
		"slow":         {Config[uint64]{}, time.Millisecond, defaultConcurrency},
		"fast":         {Config[uint64]{}, time.Microsecond, 1},
		"callers only": {sized(1024), time.Millisecond, 1},
	} {
		t.Run(name, func(t *testing.T) {
			slowly(t, c.config, c.latency, func(t *testing.T, p *Pool[uint64], store *slowStore) {
				start := time.Now()
				got, err := shown(t, p.ViewEach, keys)
				require.NoError(t, err)
				assert.Equal(t, keys, got)
				assert.Equal(t, c.most, store.most)
				assert.LessOrEqual(t, time.Since(start), time.Duration(2+len(keys)/c.most)*c.latency)
				assert.Equal(t, Stats{Misses: 129, Frames: defaultFrames, Cached: 129}, p.Stats())
			})
		})
	}
}

func TestViewEachCountsAsItsViewsWould(t *testing.T) {
	for _, c := range []Config[uint64]{sized(256), inRuns(sized(256))} {
		r := newRig(t, c)
		r.write(3, 30)
		keys := []uint64{1, 2, 3, 4, 5, 2, 9, 9, 3}
		got, err := shown(t, r.ViewEach, keys)
		require.NoError(t, err)
		assert.Equal(t, keys, got)
		stats := r.Stats()
		assert.Equal(t, []int64{4, 6}, []int64{stats.Hits, stats.Misses})
		assert.Equal(t, 6, r.store.count(inRead), "no page that nobody named")
	}
}

func TestViewEachStopsAtThePageThatCannotBeRead(t *testing.T) {
	r := newRig(t, inRuns(sized(256)))
	r.fail(inRead, 5, errInjected)
	got, err := shown(t, r.ViewEach, keysFrom(0, 200))
	assert.ErrorIs(t, err, errInjected)
	assert.ErrorContains(t, err, "reading page 5")
	assert.Equal(t, keysFrom(0, 5), got)
	assert.Equal(t, 1, r.store.count(inReadRun))
}

func TestViewEachHoldsNothingWhenItEnds(t *testing.T) {
	endless := func(yield func(uint64) bool) {
		for k := uint64(0); yield(k); {
			k++
		}
	}
	for _, size := range []int{1, 2, 256} {
		eachPolicy(t, inRuns(sized(size)), func(t *testing.T, r *rig) {
			for _, each := range []viewEach{r.ViewEach, r.ring(0).ViewEach} {
				at := func(ctx context.Context, act func() error) error {
					defer checkAtRest(t, r.Pool)
					return each(ctx, endless, func(k uint64, _ []byte) error {
						require.LessOrEqual(t, k, uint64(70))
						if k == 70 {
							return act()
						}
						return nil
					})
				}
				assert.ErrorIs(t, at(t.Context(), func() error { return errInjected }), errInjected)
				assert.PanicsWithValue(t, "in read", func() { _ = at(t.Context(), func() error { panic("in read") }) })
				ctx, cancel := context.WithCancel(t.Context())
				assert.ErrorIs(t, at(ctx, func() error { cancel(); return nil }), context.Canceled)
				require.NoError(t, r.DropRange(t.Context(), 0, 1000))
			}
		})
	}
}

type panickyRuns struct{ RunStore[uint64] }

func (panickyRuns) ReadPages(context.Context, uint64, [][]byte) error { panic(inReadRun) }

func TestPanicInARunLeavesNothingHeld(t *testing.T) {
	r := newRig(t, inRuns(sized(64)))
	r.config.Runs = panickyRuns{}
	assert.Panics(t, func() { _, _ = shown(t, r.ViewEach, keysFrom(0, 8)) })
	assert.Panics(t, func() { _ = r.Prewarm(t.Context(), dumpOf(t, 1, 2, 3)) })
	assert.Empty(t, r.cached())
}

func TestViewEachLetsReadFetchWithEveryOtherFrame(t *testing.T) {
	const size = 16
	r := newRig(t, inRuns(sized(size)))
	require.NoError(t, r.ViewEach(t.Context(), slices.Values(keysFrom(0, 20)), func(k uint64, page []byte) error {
		for _, other := range keysFrom(100*(k+1), size-1) {
			defer r.pin(other).Release()
		}
		versionIn(t, page, k)
		return nil
	}))
}

func TestCloseEndsAScansRun(t *testing.T) {
	schedule(t, inRuns(sized(64)), func(t *testing.T, r *rig) {
		r.stall(inRead, 3)
		scan := r.start(func(context.Context) error {
			_, err := shown(t, r.ViewEach, keysFrom(0, 8))
			return err
		}).waits()
		r.startClose().returns(nil)
		scan.returns(ErrClosed)
	})
}

func TestScanThroughARingSparesTheHotSet(t *testing.T) {
	const size = 512
	for _, c := range []Config[uint64]{sized(size), {Frames: size}} {
		eachPolicy(t, inRuns(c), func(t *testing.T, r *rig) {
			for k := range uint64(3 * size / 2) {
				r.read(k % (size / 2))
			}
			ring := r.ring(0)
			_, err := shown(t, ring.ViewEach, keysFrom(size, 10*size))
			require.NoError(t, err)
			for first := uint64(1 << 20); first < 1<<20+100_000; first += 1000 { // Each stops early.
				assert.Error(t, ring.ViewEach(t.Context(), slices.Values(keysFrom(first, 100)), func(uint64, []byte) error { return errInjected }))
			}
			assert.Equal(t, 10*size/32+100, r.store.count(inReadRun))
			assert.Equal(t, keysFrom(0, size/2), r.cached()[:size/2])
			assert.Len(t, r.cached(), size/2+32)
		})
	}
}
