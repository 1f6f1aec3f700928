package filecache

import (
	"context"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAColdReadIsOneCall(t *testing.T) {
	for _, pageSize := range brief(16*kib, 1000, 3*mib) {
		for _, bytes := range []int64{int64(pageSize), 6 * mib} {
			synctest.Test(t, func(t *testing.T) {
				f := open(t, newCache(t, bytes, pageSize), &source{size: 1 << 40, delay: roundTrip})
				for _, offset := range []int64{1 << 30, 1<<31 + 1, 2*mib + 12345} { // The last finds the cache full.
					assert.Equal(t, roundTrip, timed(func() { f.check(offset, 4*mib) }))
					assert.Len(t, f.take(), 1)
				}
			})
		}
	}
}

func TestALongReadIsOneRoundTrip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, 0), &source{size: 1 << 30, delay: roundTrip})
		assert.Equal(t, roundTrip, timed(func() {
			_, err := f.ReadAtContext(t.Context(), make([]byte, 3*maxCall+mib), 0)
			assert.NoError(t, err)
		}))
		assert.Len(t, f.take(), 4)
	})
}

func TestGapsAreReadAtOnce(t *testing.T) {
	for cached, wantCalls := range map[int64]int{3: 4, maxGaps - 1: maxGaps, maxGaps: 1} {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, newCache(t, 100*kib, kib), &source{size: 100 * kib, delay: roundTrip})
			for i := range cached {
				f.check((3*i+1)*kib, 1)
			}
			f.take()
			assert.Equal(t, roundTrip, timed(func() { f.check(0, 100*kib) }))
			calls := f.take()
			assert.Len(t, calls, wantCalls)
			if wantCalls > 1 {
				assert.Equal(t, (100-cached)*kib, total(calls))
			}
		})
	}
}

func TestReadersShareCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, kib, kib), &source{size: 100 * kib, delay: roundTrip})
		var readers sync.WaitGroup
		assert.Equal(t, roundTrip, timed(func() {
			for i := range int64(50) {
				readers.Go(func() { f.check(i%5*kib, 96*kib) })
			}
			readers.Wait()
		}))
		assert.Equal(t, f.size, total(f.take()))
	})
}

func TestAReadDoesNotFailForAnothersPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: mib, delay: roundTrip, tamper: failAt(9 * kib)})
		go func() {
			_, err := f.File.ReadAt(make([]byte, 10*kib), 0)
			assert.ErrorIs(t, err, errSource)
		}()
		synctest.Wait()
		f.check(kib, 10)
		assert.Equal(t, []extent{{0, 10 * kib}, {kib, kib}}, f.take())
		stats := f.cache.Stats()
		assert.Equal(t, []int64{0, 11}, []int64{stats.Hits, stats.Misses})
	})
}

func TestReadersShareTheCallAfterOneThatFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failed atomic.Bool
		f := open(t, newCache(t, mib, kib), &source{size: mib, delay: roundTrip, tamper: func(p []byte, _ int64) (int, error) {
			if !failed.Swap(true) {
				return 0, errSource
			}
			return len(p), nil
		}})
		f.Prefetch(0, 1)
		var readers sync.WaitGroup
		for range 50 {
			readers.Go(func() { f.check(0, 1) })
		}
		readers.Wait()
		assert.Len(t, f.take(), 2)
	})
}

// failAt fails the calls that cover one byte.
func failAt(bad int64) func([]byte, int64) (int, error) {
	return func(p []byte, offset int64) (int, error) {
		if offset <= bad && bad < offset+int64(len(p)) {
			clear(p)
			return 0, errSource
		}
		return len(p), nil
	}
}

// timesOut reads with a deadline, which must be what ends the read.
func (s subject) timesOut(p []byte, offset int64, after time.Duration) {
	ctx, cancel := context.WithTimeout(s.t.Context(), after)
	defer cancel()
	assert.Equal(s.t, after, timed(func() {
		_, err := s.ReadAtContext(ctx, p, offset)
		assert.ErrorIs(s.t, err, context.DeadlineExceeded)
	}))
}

func TestAReadReturnsAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: mib, delay: time.Minute})
		p := make([]byte, 10*kib)
		f.timesOut(p, 0, 0)
		assert.Empty(t, f.take())

		go f.timesOut(p, 0, time.Second)
		synctest.Wait()
		assert.Equal(t, time.Minute, timed(func() { f.check(0, 10) }), "it joined the call before that was given up")
		assert.Equal(t, make([]byte, len(p)), p)
		f.check(0, len(p))
		assert.Len(t, f.take(), 1, "the pages of a call that was given up are cached")
	})
}

func TestACallThatHangsHoldsUpNoLaterRead(t *testing.T) {
	for name, before := range map[string]int64{"a read's": 0, "a window's": 3 * kib} {
		synctest.Test(t, func(t *testing.T) {
			var hung atomic.Bool
			f := open(t, newCache(t, 16*kib, kib), &source{size: mib, tamper: func(p []byte, offset int64) (int, error) {
				if offset == before && !hung.Swap(true) {
					time.Sleep(time.Hour)
				}
				return len(p), nil
			}})
			f.scan(0, before, kib)
			f.timesOut(make([]byte, 10), before, time.Second)
			assert.Zero(t, timed(func() { f.scan(before, mib, kib) }), name)
		})
	}
}

func TestCloseWaitsForTheSource(t *testing.T) {
	for _, wholeCache := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			c := newCache(t, mib, kib)
			f := open(t, c, &source{size: mib, delay: roundTrip})
			f.scan(0, 4*kib, kib) // One window is now held, and one in flight.
			var reader sync.WaitGroup
			reader.Go(func() {
				assert.Zero(t, timed(func() {
					_, err := f.ReadAtContext(t.Context(), make([]byte, 1), mib/2)
					assert.ErrorIs(t, err, fs.ErrClosed)
				}))
			})
			synctest.Wait()
			f.take()
			closeIt := f.Close
			if wholeCache {
				closeIt = c.Close
			}
			assert.Equal(t, roundTrip, timed(func() { require.NoError(t, closeIt()) }))
			reader.Wait()
			for _, offset := range []int64{0, 5 * kib, mib - 1} {
				_, err := f.File.ReadAt(make([]byte, 1), offset)
				assert.ErrorIs(t, err, fs.ErrClosed)
			}
			require.NoError(t, f.Close())
			time.Sleep(time.Hour)
			assert.Empty(t, f.take())
			if _, err := c.Open(f.source, 1); wholeCache {
				assert.ErrorIs(t, err, fs.ErrClosed)
			}
		})
	}
}

func TestCloseFreesAFilesPages(t *testing.T) {
	c := newCache(t, 1024*kib, kib)
	kept := open(t, c, &source{size: 10 * kib})
	kept.check(0, 10*kib)
	for seed, reads := range []int64{1, 10, 500} {
		f := open(t, c, &source{seed: int64(seed + 1), size: 1 << 40})
		for i := range reads {
			f.check(i*mib, 10)
		}
		f.scan(5*kib, 50*kib, 100)
		if reads <= 10 {
			var visited int64
			for _, s := range f.object.cached {
				visited += s.len()
			}
			assert.Less(t, visited, int64(200), "a file with few pages costs no search of the pool")
		}
		require.NoError(t, f.Close())
		assert.Equal(t, 10, c.pages.table.Len())
		assert.Len(t, c.files, 1)
	}
}
