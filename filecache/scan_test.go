package filecache

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

// These scans have a default cache's 1,024 frames and windows of 85 pages, but pages of 1 KiB.
func newScanCache(t *testing.T) *Cache {
	return newCacheOf(t, Config{Bytes: mib, PageSize: kib, ReadAhead: 85 * kib})
}

// A tally is what a scan has read, and how often it has waited for the source.
type tally struct {
	reads, waits int
	pages        map[int64]bool
}

func newTally() *tally { return &tally{pages: make(map[int64]bool)} }

// scan is subject.scan, and counts its reads.
func (y *tally) scan(f subject, from, to int64, n int) {
	for ; from < to; from += int64(n) {
		y.reads++
		if timed(func() { f.check(from, n) }) > 0 {
			y.waits++
		}
		for page := from / kib; page*kib < from+int64(n); page++ {
			y.pages[page] = true
		}
	}
}

func (y *tally) checkReadAhead(t *testing.T, s *source) {
	synctest.Wait()
	assert.LessOrEqual(t, y.waits, y.reads/5, "reads that waited")
	assert.LessOrEqual(t, total(s.take()), int64(2*len(y.pages)*kib), "bytes fetched")
}

func TestAScanWithGapsGetsReadAhead(t *testing.T) {
	for _, c := range []struct{ record, head, n, scans int64 }{
		{5 * kib, 4 * kib, kib, 1}, {3 * kib, 2 * kib, kib, 1}, {2 * kib, kib, kib, 1}, {8 * kib, 4 * kib, kib, 1},
		{2 * kib, 64, 64, 1}, {1600, 10, 10, 1}, {kib, 10, 10, 1}, {3000, 1500, 1500, 1},
		{16 * kib, 12 * kib, 4 * kib, 1}, {64 * kib, 48 * kib, kib, 1}, {3 * kib, 2 * kib, kib, 4},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, y := open(t, newScanCache(t), &source{size: 2 * mib, delay: roundTrip}), newTally()
				for at := int64(0); at+c.head <= f.size/c.scans; at += c.record {
					for scan := range c.scans {
						start := scan*f.size/c.scans + at
						y.scan(f, start, start+c.head, int(c.n))
					}
				}
				y.checkReadAhead(t, f.source)
			})
		})
	}
}

func TestAScanWithIrregularGapsGetsReadAhead(t *testing.T) {
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			f, y := open(t, newScanCache(t), &source{size: 1 << 30, delay: roundTrip}), newTally()
			rng := rand.New(rand.NewPCG(seed, 0))
			for offset := int64(0); offset < mib; offset += kib {
				if rng.IntN(3) > 0 {
					y.scan(f, offset, offset+kib, kib)
				}
			}
			y.checkReadAhead(t, f.source)
		})
	}
}

func TestASparseScanFetchesAtMostTwiceItsPages(t *testing.T) {
	for _, step := range []int64{3, 4, 10, 100} {
		synctest.Test(t, func(t *testing.T) {
			f := open(t, newScanCache(t), &source{size: 1 << 30})
			f.scan(0, 100*kib, kib) // This earns it read-ahead, which it must lose again.
			for i := range int64(500) {
				f.check((100+i*step)*kib, kib)
			}
			synctest.Wait()
			assert.LessOrEqual(t, total(f.take()), int64(2*600*kib), "one page in %d", step)
		})
	}
}

func TestAScanThatReopensItsFileGetsReadAhead(t *testing.T) {
	// Each file serves one request, in reads of n bytes.
	for _, c := range []struct{ request, step, n, scans int64 }{
		{kib, kib, kib, 1}, {1500, 1500, 1500, 1}, {16 * kib, 16 * kib, 512, 1}, {8 * kib, 8 * kib, 8 * kib, 1},
		{256 * kib, 256 * kib, kib, 1}, {kib, kib, kib, 4}, {2 * kib, 3 * kib, kib, 1},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cache, s, y := newScanCache(t), &source{size: 2 * mib, delay: roundTrip}, newTally()
				for at := int64(0); at+c.request <= s.size/c.scans; at += c.step {
					for scan := range c.scans {
						f, start := openSource(t, cache, "name", s), scan*s.size/c.scans+at
						y.scan(f, start, start+c.request, int(c.n))
						assert.Zero(t, timed(func() { assert.NoError(t, f.Close()) }))
					}
				}
				y.checkReadAhead(t, s)
			})
		})
	}
}

// Other names come and go meanwhile, and their pages fill the pool.
func TestASweepKeepsANameThatHasOnlyAHint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := newCache(t, 64*kib, kib), &source{size: mib}
		f := openSource(t, c, "name", s)
		f.Prefetch(0, 10*kib)
		synctest.Wait()
		assert.NoError(t, f.Close())
		for i := range 500 {
			other := openSource(t, c, fmt.Sprint(i), &source{size: kib})
			other.check(0, 1)
			assert.NoError(t, other.Close())
		}
		openSource(t, c, "name", s).check(0, 10*kib)
		assert.Len(t, s.take(), 1)
	})
}

// Each scan ends with a window cancelled, and the next runs over what is known of it.
func TestScansThatWereCutShortDoNotSlowTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := newCache(t, 256*kib, kib), &source{size: 1 << 30, delay: roundTrip}
		for i := range int64(6) {
			f, y := openSource(t, c, "name", s), newTally()
			y.scan(f, 0, mib+i*200*kib, kib)
			assert.NoError(t, f.Close())
			y.checkReadAhead(t, s)
		}
	})
}

// A Parquet reader asks for a header, and then for a body that starts in the same page.
func TestAReadThatStartsInTheLastPageCountsTowardsAScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newScanCache(t), &source{size: mib})
		f.check(0, 64)
		f.check(64, 4*kib)
		f.check(4*kib+64, 4*kib)
		synctest.Wait()
		assert.Greater(t, total(f.take()), int64(9*kib))
	})
}
