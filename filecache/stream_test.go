package filecache

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestReadAheadGrows(t *testing.T) {
	mostCalls := map[int64]int{mib: 160, 64 * mib: 25}
	for _, bytes := range brief[int64](mib, 64*mib) {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, newCache(t, bytes, 16*kib), &source{size: 36 * mib, delay: roundTrip})
			f.scan(0, 48*kib, 4*kib)
			synctest.Wait()
			calls := f.take()
			assert.LessOrEqual(t, total(calls), int64(96*kib), "a short run reads little ahead")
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

func TestRandomReadersGetNextToNoReadAhead(t *testing.T) {
	for _, skew := range brief[int64](0, 1000) {
		synctest.Test(t, func(t *testing.T) {
			c := newCache(t, 256*kib, 4*kib)
			f := open(t, c, &source{size: 4*mib + 4*kib})
			before, rng := c.Stats(), rand.New(rand.NewPCG(1, 2))
			for range 3000 {
				f.check(rng.Int64N(1024)*4*kib+skew, 4*kib)
			}
			synctest.Wait()
			after := c.Stats()
			assert.InEpsilon(t, (after.Misses-before.Misses)*4*kib, after.SourceBytes-before.SourceBytes, 0.02)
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

func TestAWindowThatIsReadOftenGoesToThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), &source{size: mib})
		f.scan(0, 3*kib, kib)
		synctest.Wait()
		for range 4 {
			assert.False(t, f.isCached(5))
			f.check(5*kib, kib)
		}
		synctest.Wait()
		assert.True(t, f.isCached(5))
		assert.EqualValues(t, 3, f.cache.Stats().Misses)
	})
}

func TestReadAheadIsAsConfigured(t *testing.T) {
	for readAhead, longest := range map[int64]int64{-1: kib, 1: kib, 10*kib + 1: 10 * kib, 400 * kib: 400 * kib, math.MaxInt64: 682 * kib} {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, newCacheOf(t, Config{Bytes: 2 * mib, PageSize: kib, ReadAhead: readAhead}), &source{size: 8 * mib})
			f.scan(0, 4*mib, kib)
			synctest.Wait()
			calls := f.take()
			assert.Equal(t, longest, slices.MaxFunc(calls, func(a, b extent) int { return cmp.Compare(a.len, b.len) }).len)
			assert.Equal(t, readAhead > 0, total(calls) > 4*mib)
		})
	}
}

// Each run stops at a place that read-ahead cannot know. The columns leave gaps that it
// runs into, and that the next column's stream must not take for read.
func TestReadAheadWastesLessThanWasUsed(t *testing.T) {
	const pageSize = 4 * kib
	for name, starts := range map[string][]int64{"chunks": {0, 50, 20, 90}, "columns": {1, 3, 13, 15, 25, 27, 30}} {
		for length := int64(2 * pageSize); length < 100*pageSize; length += length/4 + 1 {
			synctest.Test(t, func(t *testing.T) {
				f := open(t, newCache(t, 4*mib, pageSize), &source{size: 1 << 40})
				var pages int64
				for _, start := range starts {
					f.scan(start*length, (start+1)*length, 1000)
					pages += ((start+1)*length-1)/pageSize - start*length/pageSize + 1
				}
				synctest.Wait()
				assert.LessOrEqual(t, total(f.take()), 2*pages*pageSize, "%s of %d", name, length)
			})
		}
	}
}

func TestAScanOutOfOrderIsStillAScan(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range brief(128*kib, 16*kib) {
		reads := mib / n
		scan := func(order func(i int) int) (calls int, took time.Duration) {
			synctest.Test(t, func(t *testing.T) {
				f := open(t, newCache(t, 32*mib, 0), &source{size: 64 * mib, delay: roundTrip})
				took = timed(func() {
					for i := range 64 * reads {
						f.check(int64(i/reads*mib+order(i%reads)*n), n)
						synctest.Wait() // Passed windows reach the pool in the background.
					}
				})
				calls = len(f.take())
			})
			return calls, took
		}
		calls, took := scan(func(i int) int { return i })
		shuffled := rng.Perm(reads)
		for name, order := range map[string]func(int) int{
			"swapped":  func(i int) int { return i ^ 1 },
			"reversed": func(i int) int { return reads - 1 - i },
			"shuffled": func(i int) int { return shuffled[i] },
		} {
			// Read-ahead needs the first few megabytes to get ahead of such a reader.
			const firstPages = 3 * mib / defaultPageSize
			gotCalls, gotTook := scan(order)
			assert.LessOrEqual(t, gotCalls, calls+firstPages, "%s, %d", name, n)
			assert.LessOrEqual(t, gotTook, took+firstPages*roundTrip, "%s, %d", name, n)
		}
	}
}

func TestACursorTooManyCostsOnlyItself(t *testing.T) {
	const pageSize, pages = 16, 32
	calls := func(cursors int64) (n int) {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, newCache(t, 2*mib, pageSize), &source{size: 1 << 30})
			for page := range int64(pages) {
				for cursor := range cursors {
					f.check((cursor*1000+page)*pageSize, pageSize)
				}
			}
			synctest.Wait()
			n = len(f.take())
		})
		return n
	}
	for _, cursors := range brief[int64](64, maxStreams) {
		few := calls(cursors)
		assert.Less(t, few, int(cursors)*pages/2)
		assert.LessOrEqual(t, calls(cursors+1), few+2*pages)
	}
}

func TestAReaderThatTrailsAnotherGetsItsOwnReadAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, 4*kib), &source{size: 12 * mib})
		f.scan(0, 4*mib, 4*kib)
		for offset := int64(0); offset < 8*mib; offset += 4 * kib {
			f.check(offset+4*mib, 4*kib)
			f.check(offset, 4*kib)
		}
		assert.Less(t, len(f.take()), 500, "of 5,120 pages")
	})
}

func TestAScanGoesOnAcrossCachedPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, 4*mib, kib), &source{size: 2 * mib})
		for offset := int64(10 * kib); offset < f.size; offset += 10 * kib {
			f.check(offset, 1)
		}
		f.take()
		f.scan(0, f.size, kib)
		assert.Less(t, len(f.take()), 30)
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
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, mib, 4*kib)
		stale := open(t, c, &source{seed: 1, size: mib})
		stale.check(0, mib)
		stale.check(0, mib)
		f := open(t, c, &source{size: mib / 2, delay: roundTrip})
		for range 5 {
			f.take()
			f.scan(0, f.size, 4*kib)
		}
		assert.Empty(t, f.take())
	})
}
