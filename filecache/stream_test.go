package filecache

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestReadAheadGrows(t *testing.T) {
	mostCalls := map[int64]int{64 * kib: 200, 64 * mib: 20}
	for _, bytes := range brief[int64](64*kib, 64*mib) {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, newCache(t, bytes, 16*kib), &source{size: 36 * mib, delay: roundTrip})
			f.scan(0, 48*kib, 4*kib)
			calls := f.take()
			assert.EqualValues(t, 112*kib, total(calls), "a short run reads little ahead")
			f.scan(48*kib, f.size, 4*kib)
			calls = append(calls, f.take()...)
			assert.LessOrEqual(t, len(calls), mostCalls[bytes])
			assert.Equal(t, f.size, total(calls))
		})
	}
}

func TestAFileThatFitsIsReadOnce(t *testing.T) {
	for _, n := range brief(4*kib, 100, 100_000, mib) {
		f := open(t, newCache(t, 2*mib, 4*kib), &source{size: 2 * mib})
		f.scan(0, f.size, n)
		f.scan(0, f.size, n)
		assert.Equal(t, f.size, total(f.take()))
	}
}

func TestRandomReadersGetNoReadAhead(t *testing.T) {
	for _, skew := range brief[int64](0, 1000) {
		synctest.Test(t, func(t *testing.T) {
			c := newCache(t, 256*kib, 4*kib)
			f := open(t, c, &source{size: 4*mib + 4*kib})
			f.scan(0, mib, 4*kib) // Its stream and windows are left behind.
			synctest.Wait()
			before, rng := c.Stats(), rand.New(rand.NewPCG(1, 2))
			for range 3000 {
				f.check(rng.Int64N(1024)*4*kib+skew, 4*kib)
			}
			synctest.Wait()
			after := c.Stats()
			assert.Equal(t, (after.Misses-before.Misses)*4*kib, after.SourceBytes-before.SourceBytes)
		})
	}
}

// scanInParts reads the whole file with several sequential readers.
func (s subject) scanInParts(parts int64, n int) {
	var readers sync.WaitGroup
	for i := range parts {
		readers.Go(func() { s.scan(i*s.size/parts, (i+1)*s.size/parts, n) })
	}
	readers.Wait()
}

func TestSeveralReadersOfOneFileEachGetReadAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, 16*mib, 4*kib), &source{size: 16 * mib, delay: roundTrip})
		f.scanInParts(8, 4*kib)
		calls := f.take()
		assert.Less(t, len(calls), 200, "of 4,096 pages")
		assert.Equal(t, f.size, total(calls))
	})
}

func TestRandomReadsDoNotPushAStreamOut(t *testing.T) {
	f := open(t, newCache(t, mib, kib), &source{size: 1 << 40})
	f.scan(0, 3*kib, kib)
	rng := rand.New(rand.NewPCG(1, 2))
	for page := int64(3); page < 30; page++ {
		for range 2 * maxStreams {
			f.check(mib+rng.Int64N(1<<39), 1)
		}
		misses := f.cache.misses.Load()
		f.check(page*kib, kib)
		assert.Equal(t, misses, f.cache.misses.Load())
	}
}

func TestStreamsThatStoppedGiveUpTheirRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, 4*mib, 16*kib)
		for seed := range int64(40) {
			open(t, c, &source{seed: seed, size: mib}).scan(0, 100*kib, 4*kib)
		}
		synctest.Wait()
		f := open(t, c, &source{size: 8 * mib, delay: roundTrip})
		f.scan(0, f.size, 4*kib)
		assert.Less(t, len(f.take()), 40)
	})
}

func TestAWindowThatIsReadOutOfSequenceGoesToThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: mib})
		f.scan(0, 3*kib, kib)
		synctest.Wait()
		assert.False(t, f.pages.has(f.key(5)))
		f.check(5*kib+1, 1)
		assert.True(t, f.pages.has(f.key(5)))
		assert.Len(t, f.take(), 4)
	})
}

func TestAScanGetsAsFarAsABadPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: mib, delay: roundTrip, tamper: failAt(500 * kib)})
		f.scan(0, 500*kib, kib)
		_, err := f.File.ReadAt(make([]byte, 1), 500*kib)
		assert.ErrorIs(t, err, errSource)
		f.scan(501*kib, mib, kib)
		assert.Less(t, len(f.take()), 100)
	})
}

func TestAScanSparesTheHotSet(t *testing.T) {
	const bytes, pageSize = 4 * mib, 16 * kib
	type shape struct {
		readers int64
		n       int
	}
	for _, scan := range brief(shape{1, 4 * kib}, shape{4, 4 * kib}, shape{1, mib}) {
		synctest.Test(t, func(t *testing.T) {
			c := newCache(t, bytes, pageSize)
			hot := open(t, c, &source{seed: 1, size: bytes / 2})
			for range 3 {
				hot.scan(0, hot.size, pageSize)
			}
			hot.take()
			open(t, c, &source{size: 5 * bytes, delay: roundTrip}).scanInParts(scan.readers, scan.n)
			hot.check(0, int(hot.size))
			assert.LessOrEqual(t, total(hot.take()), hot.size/20, "%+v", scan)
		})
	}
}

func TestAFileThatIsScannedOftenDisplacesStalePages(t *testing.T) {
	c := newCache(t, mib, 4*kib)
	stale := open(t, c, &source{seed: 1, size: mib})
	stale.check(0, mib)
	stale.check(0, mib)
	f := open(t, c, &source{size: mib / 2})
	for range 5 {
		f.take()
		f.scan(0, f.size, 4*kib)
	}
	assert.Empty(t, f.take())
}
