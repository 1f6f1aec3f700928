package bufpool

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrefetchReadsRunsInTheBackground(t *testing.T) {
	slowly(t, inRuns(Config[uint64]{}), 5*time.Millisecond, func(t *testing.T, p *Pool[uint64], store *slowStore) {
		keys, start := keysFrom(100, 256), time.Now()
		backwards := slices.Clone(keys)
		slices.Reverse(backwards)
		p.Prefetch(t.Context(), append(backwards, 100, 101)...)
		assert.Zero(t, time.Since(start))
		for _, k := range keys {
			pg, err := p.Get(t.Context(), k)
			require.NoError(t, err)
			assert.EqualValues(t, 1, readAndRelease(t, &pg, k))
		}
		assert.Equal(t, 5*time.Millisecond, time.Since(start))
		assert.Len(t, store.made(), 256/maxRunPages)
		assert.Equal(t, Stats{Hits: 256, Prefetched: 256, Frames: defaultFrames, Cached: 256}, p.Stats())
	})
}

func TestFetchDoesNotWaitBehindOtherPrefetches(t *testing.T) {
	slowly(t, Config[uint64]{Concurrency: 2}, time.Second, func(t *testing.T, p *Pool[uint64], store *slowStore) {
		start := time.Now()
		p.Prefetch(t.Context(), keysFrom(0, 100)...)
		require.NoError(t, p.Drop(t.Context(), 98))
		require.NoError(t, touch(t.Context(), p, 99))
		assert.Equal(t, time.Second, time.Since(start))
		time.Sleep(time.Hour)
		assert.Len(t, store.made(), 99)
		assert.Equal(t, 3, store.most)
	})
}

func TestFailedPrefetchIsTriedAgainByTheFetch(t *testing.T) {
	schedule(t, inRuns(sized(16)), func(t *testing.T, r *rig) {
		r.store.set(1, 10)
		read := r.stall(inRead, 2)
		r.Prefetch(t.Context(), 0, 1, 2, 3)
		waiter := r.startGet(1, 10).waits()
		read.resume(errInjected)
		waiter.returns(nil)
		assert.Equal(t, 1, r.mapper.Len())
		r.startGet(2, 0).returns(nil)
		assert.Zero(t, r.Stats().Prefetched)
	})
}

func TestPrefetchInFlight(t *testing.T) {
	for name, meet := range map[string]func(*testing.T, *rig, *stall, func()){
		"Drop waits": func(t *testing.T, r *rig, read *stall, _ func()) {
			drop := r.startDrop(1).waits()
			read.resume(nil)
			drop.returns(nil)
			assert.Equal(t, []bool{true, false}, []bool{r.has(0), r.has(1)})
		},
		"Close cancels": func(t *testing.T, r *rig, _ *stall, _ func()) {
			r.startClose().returns(nil)
			r.Prefetch(t.Context(), 7)
			assert.Zero(t, r.mapper.Len())
		},
		"its context cancels": func(t *testing.T, r *rig, _ *stall, cancel func()) {
			cancel()
			synctest.Wait()
			assert.Zero(t, r.mapper.Len())
		},
		"a fetch waits for its frames": func(t *testing.T, r *rig, read *stall, _ func()) {
			r.Prefetch(t.Context(), 7)
			assert.False(t, r.has(7))
			get := r.startGet(8, 0).waits()
			read.resume(nil)
			get.returns(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, inRuns(sized(2)), func(t *testing.T, r *rig) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				read := r.stall(inRead, 1)
				r.Prefetch(ctx, 0, 1)
				synctest.Wait()
				meet(t, r, read, cancel)
			})
		})
	}
}

func TestPrefetchWritesNothing(t *testing.T) {
	eachPolicy(t, sized(8), func(t *testing.T, r *rig) {
		for k := range uint64(8) {
			r.write(k, 1)
		}
		r.Prefetch(t.Context(), 10, 11)
		synctest.Wait()
		assert.Equal(t, map[step]int{inRead: 8}, r.store.calls)
	})
}

func TestUnusedPrefetchesSpareTheHotSet(t *testing.T) {
	const size = 256
	for _, c := range []Config[uint64]{sized(size), {Frames: size}} {
		eachPolicy(t, c, func(t *testing.T, r *rig) {
			for k := range uint64(size) {
				r.read(k)
			}
			for k := range uint64(4 * size / 2) {
				r.read(k % (size / 2))
				synctest.Wait()
			}
			misses, last := r.Stats().Misses, uint64(size)
			for ; last < 10*size; last += 16 {
				r.Prefetch(t.Context(), keysFrom(last, 16)...)
				synctest.Wait()
			}
			assert.True(t, r.has(last-1), "prefetching still works")
			for k := range uint64(size / 2) {
				r.read(k)
			}
			assert.Equal(t, misses, r.Stats().Misses)
		})
	}
}

func TestUnusedPrefetchesKeepToAQuarterAndTheOldestGoesFirst(t *testing.T) {
	const size = 64
	eachPolicy(t, sized(size), func(t *testing.T, r *rig) {
		for k := range uint64(size) {
			r.read(k)
		}
		for k := range uint64(size) {
			r.Prefetch(t.Context(), 100+k)
			synctest.Wait()
		}
		assert.Equal(t, keysFrom(100+size*3/4, size/4), r.cached()[size*3/4:])
		assert.Equal(t, size/4, r.table.Prefetched())
	})
}

func TestPrefetchFindsTheCleanFrames(t *testing.T) {
	eachPolicy(t, sized(1024), func(t *testing.T, r *rig) {
		for k := range uint64(8000) {
			if k%10 == 0 {
				r.write(k, 1)
			} else {
				r.read(k)
			}
		}
		r.Prefetch(t.Context(), keysFrom(10000, 256)...)
		synctest.Wait()
		assert.EqualValues(t, 256, r.Stats().Prefetched)
	})
}

func TestFetchTakesTheFrameOfAPrefetchThatHasNotBegun(t *testing.T) {
	c := sized(8)
	c.Concurrency = 1
	schedule(t, c, func(t *testing.T, r *rig) {
		read := r.stall(inRead, 0)
		r.Prefetch(t.Context(), keysFrom(0, 8)...)
		r.startGet(100, 0).returns(nil)
		read.resume(nil)
		assert.EqualValues(t, 7, r.Stats().Prefetched)
	})
}

func TestScanThatPrefetchesNeverMisses(t *testing.T) {
	const size, ahead = 256, 16
	for name, throughRing := range map[string]bool{"pool": false, "ring": true} {
		t.Run(name, func(t *testing.T) {
			eachPolicy(t, inRuns(sized(size)), func(t *testing.T, r *rig) {
				view, prefetch := r.View, r.Prefetch
				if ring := r.ring(2 * ahead); throughRing {
					view, prefetch = ring.View, ring.Prefetch
				}
				prefetch(t.Context(), keysFrom(0, ahead)...)
				for k := range uint64(10 * size) {
					if k%ahead == 0 {
						prefetch(t.Context(), keysFrom(k+ahead, ahead)...)
					}
					require.NoError(t, view(t.Context(), k, func([]byte) error { return nil }))
					synctest.Wait()
				}
				assert.Zero(t, r.Stats().Misses)
				assert.Equal(t, 10*size/ahead+1, r.store.count(inReadRun))
				if throughRing {
					prefetch(t.Context(), keysFrom(20*size, size)...)
					synctest.Wait()
					assert.Equal(t, 2*ahead, r.mapper.Len())
				}
			})
		})
	}
}

func TestPrefetchBeginsNoReadAfterItsEnd(t *testing.T) {
	for _, end := range []string{"cancel", "Close"} {
		t.Run(end, func(t *testing.T) {
			schedule(t, Config[uint64]{Frames: 1024, Concurrency: 1}, func(t *testing.T, r *rig) {
				r.before(func(context.Context, step, uint64) error { // A store need not look at its context.
					time.Sleep(10 * time.Millisecond)
					return nil
				})
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				r.Prefetch(ctx, keysFrom(0, 1000)...)
				synctest.Wait()
				if end == "Close" {
					require.NoError(t, r.Close())
				}
				cancel()
				time.Sleep(time.Minute)
				assert.Equal(t, 1, r.store.count(inRead))
			})
		})
	}
}
