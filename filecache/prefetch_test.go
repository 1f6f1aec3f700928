package filecache

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHintsComeInParallelAndBringNoReadAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: 10 * mib, delay: roundTrip})
		assert.Zero(t, timed(func() {
			for range 2 {
				for i := range int64(10) {
					f.Prefetch(i*mib, 50*kib)
				}
			}
		}))
		assert.Equal(t, roundTrip, timed(func() {
			for i := range int64(10) {
				f.scan(i*mib, i*mib+50*kib, 300)
			}
		}))
		f.Prefetch(0, 50*kib)
		time.Sleep(time.Hour)
		calls := f.take()
		assert.Len(t, calls, 10)
		assert.EqualValues(t, 500*kib, total(calls))
		assert.Zero(t, f.cache.Stats().Misses)
	})
}

func TestAHintEndsTheReadAheadOfAScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: mib, delay: roundTrip})
		f.scan(0, 50*kib, kib)
		f.Prefetch(50*kib, 100*kib)
		f.scan(50*kib, 150*kib, kib)
		synctest.Wait()
		assert.EqualValues(t, 150*kib, total(f.take()))
	})
}

func TestAHintIsCutToTheFileAndTheCache(t *testing.T) {
	const size = math.MaxInt64
	for hint, want := range map[extent]int64{
		{0, 0}: 0, {0, -1}: 0, {-5, 5}: 0, {-5, 6}: kib, {math.MinInt64, math.MaxInt64}: 0, {math.MinInt64, math.MinInt64}: 0,
		{size, 1}: 0, {size - 1, math.MaxInt64}: kib - 1, {kib - 1, 2}: 2 * kib, {0, math.MaxInt64}: 64 * kib,
	} {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, newCache(t, 64*kib, kib), &source{size: size, delay: roundTrip})
			f.Prefetch(hint.offset, hint.len)
			time.Sleep(time.Hour)
			assert.Equal(t, want, total(f.take()), "%+v", hint)
			require.NoError(t, f.cache.Close())
			f.Prefetch(mib, 1)
			synctest.Wait()
			assert.Empty(t, f.take())
		})
	}
}

func TestAHintGoesToThePoolWhenItIsReadOrItsMemoryIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, 64*kib, kib), &source{size: 1 << 30})
		f.Prefetch(100, 2*kib)
		synctest.Wait()
		f.check(100, kib)
		assert.False(t, f.isCached(0))
		f.check(100+kib, kib)
		synctest.Wait()
		assert.True(t, f.isCached(0))

		for i := range int64(20) { // These are never read.
			f.Prefetch((i+1)*mib, 16*kib)
			synctest.Wait()
		}
		assert.Len(t, f.take(), 21)
		f.scan(0, 500*kib, kib)
		assert.Less(t, len(f.take()), 50)
	})
}

func TestAHintThatFailsFailsNoRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: mib, delay: roundTrip, tamper: failAt(9 * kib)})
		f.Prefetch(0, 10*kib)
		f.check(0, 9*kib)
		assert.Len(t, f.take(), 2)
	})
}

func TestHintedPagesLastInAFullCacheUntilTheyAreRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, mib, kib)
		hot := open(t, c, &source{seed: 1, size: mib})
		f := open(t, c, &source{size: 1 << 30, delay: roundTrip})
		const rounds, length = 20, 128 * kib
		for round := range int64(rounds) {
			hot.check(0, mib)
			hot.check(0, mib)
			f.Prefetch(round*mib, length)
			time.Sleep(time.Second)
			f.scan(round*mib, round*mib+length, kib)
		}
		assert.EqualValues(t, rounds*length, total(f.take()))
	})
}
