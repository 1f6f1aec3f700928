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

func TestACallEndsWithItsLastReader(t *testing.T) {
	for _, hinted := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			f := openSource(t, newCache(t, mib, kib), "", &source{size: mib, delay: time.Minute})
			if hinted {
				f.Prefetch(0, 1)
			}
			go f.timesOut(make([]byte, 1), 0, time.Second)
			go f.timesOut(make([]byte, 1), 0, 3*time.Second)
			for _, want := range []int64{1, 0} {
				time.Sleep(2 * time.Second)
				now, _ := f.loads()
				assert.Equal(t, want, now.calls)
			}
			assert.Len(t, f.take(), 1)
		})
	}
}

func TestOneReadersDeadlineFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := openSource(t, newCache(t, mib, kib), "", &source{size: mib, delay: time.Minute})
		go f.timesOut(make([]byte, 1), 0, time.Second)
		synctest.Wait()
		assert.Equal(t, time.Minute, timed(func() { f.check(0, 1) }))
		assert.Len(t, f.take(), 1)
	})
}

type sourceFunc func(context.Context, []byte, int64) (int, error)

func (f sourceFunc) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	return f(ctx, p, offset)
}

func TestACallHasItsReadersValuesButNotItsDeadline(t *testing.T) {
	type key struct{}
	f, err := newCache(t, mib, kib).OpenSource("", sourceFunc(func(ctx context.Context, p []byte, _ int64) (int, error) {
		_, has := ctx.Deadline()
		assert.False(t, has)
		assert.Equal(t, "trace", ctx.Value(key{}))
		return len(p), nil
	}), mib)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), key{}, "trace"), time.Hour)
	defer cancel()
	_, err = f.ReadAtContext(ctx, make([]byte, 1), 0)
	assert.NoError(t, err)
}

func TestCloseCancelsCallsAndDropsThoseThatAreQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := openSource(t, newCacheOf(t, Config{MaxCalls: 2}), "name", &source{size: 1 << 30, delay: time.Hour})
		f.Prefetch(0, 1)
		var readers sync.WaitGroup
		for i := range int64(4) {
			readers.Go(func() {
				_, err := f.File.ReadAt(make([]byte, 1), i*mib)
				assert.ErrorIs(t, err, fs.ErrClosed)
			})
		}
		synctest.Wait()
		assert.Zero(t, timed(func() {
			require.NoError(t, f.Close())
			readers.Wait()
		}))
		assert.Len(t, f.take(), 2)
	})
}

func TestNobodyJoinsACallThatAnyReaderGaveUpOn(t *testing.T) {
	for name, begin := range map[string]func(subject){
		"a read without a context": func(f subject) { go f.check(0, 1) },
		"a hint":                   func(f subject) { f.Prefetch(0, 1) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var hung atomic.Bool
			f := open(t, newCache(t, mib, kib), &source{size: mib, tamper: func(p []byte, _ int64) (int, error) {
				if !hung.Swap(true) {
					time.Sleep(time.Hour)
				}
				return len(p), nil
			}})
			begin(f)
			synctest.Wait()
			f.timesOut(make([]byte, 1), 0, time.Second)
			assert.Zero(t, timed(func() {
				_, err := f.ReadAtContext(t.Context(), make([]byte, 1), 0)
				assert.NoError(t, err)
			}), name)
			time.Sleep(2 * time.Hour)
		})
	}
}

func TestAStallKeepsToTheBudget(t *testing.T) {
	const budget = 64 * kib
	for name, c := range map[string]struct {
		n, files    int
		step, hints int64
		want        int64
	}{
		"the same read":       {n: 16 * kib, files: 1, want: budget},
		"other reads":         {n: 16 * kib, files: 1, step: mib, want: budget},
		"other files":         {n: 16 * kib, files: 5, step: mib, want: budget + 4*stallCalls*16*kib},
		"with hints":          {n: 16 * kib, files: 1, step: mib, hints: 8 * kib, want: budget + budget*3/4},
		"a read that is more": {n: 100 * kib, files: 1, step: mib, want: stallCalls * 100 * kib},
	} {
		synctest.Test(t, func(t *testing.T) {
			cache, s := newCache(t, budget, kib), &source{size: 1 << 30, delay: time.Hour}
			var f subject
			for i := range int64(50) {
				if i%int64(50/c.files) == 0 {
					f = open(t, cache, s)
				}
				for j := range int64(10) {
					f.Prefetch(s.size/2+(10*i+j)*mib, c.hints)
				}
				f.timesOut(make([]byte, c.n), i*c.step, time.Second)
			}
			_, most := s.loads()
			assert.Equal(t, c.want, most.bytes, name)

			_, err := f.ReadAtContext(t.Context(), make([]byte, c.n), 0)
			assert.NoError(t, err, "a read that waits gets through when the source does")
		})
	}
}

// hangsOnce is a source that is sound but for its first call, which takes a day.
func hangsOnce() *source {
	var hung atomic.Bool
	return &source{size: 1 << 30, tamper: func(p []byte, _ int64) (int, error) {
		if !hung.Swap(true) {
			time.Sleep(24 * time.Hour)
		}
		return len(p), nil
	}}
}

// readsAtOnce reads with a context, and must neither wait nor fail.
func (s subject) readsAtOnce(offset int64, n int) {
	p := make([]byte, n)
	assert.Zero(s.t, timed(func() {
		_, err := s.ReadAtContext(s.t.Context(), p, offset)
		assert.NoError(s.t, err)
	}))
	assert.Equal(s.t, s.content(offset, n), p)
}

func TestOneHungCallStopsNoLongReadAndNoHint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, 64*kib, kib), hangsOnce())
		f.timesOut(make([]byte, 100*kib), 0, time.Second)
		f.Prefetch(0, 8*kib)
		synctest.Wait()
		assert.Equal(t, []extent{{0, 100 * kib}, {0, 8 * kib}}, f.take())
		f.readsAtOnce(0, 200*kib)
	})
}

// stall fills the budget of a cache of 64 KiB with calls that the file's readers gave up on.
func (s subject) stall() subject {
	for range stallCalls {
		s.timesOut(make([]byte, 32*kib), 0, time.Second)
	}
	return s
}

func hangsFor(d time.Duration) *source { return &source{size: 1 << 30, delay: d} }

// ignoresContext opens a named file whose calls cannot be cancelled.
func ignoresContext(t *testing.T, c *Cache, name string, s *source) subject {
	f, err := c.OpenSource(name, uncancellable{s}, s.size)
	require.NoError(t, err)
	return subject{f, s, t}
}

func TestOnlyAStalledFilesReadersWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, 64*kib, kib)
		stalled := ignoresContext(t, c, "name", hangsFor(time.Hour)).stall()
		var readers sync.WaitGroup
		for i := range int64(100) {
			readers.Go(func() { stalled.timesOut(make([]byte, 1), (1+i%50)*mib, time.Minute) })
		}
		synctest.Wait()
		assert.Len(t, stalled.take(), stallCalls)
		c.mu.Lock()
		assert.Equal(t, 50, stalled.parked.Len(), "they share calls")
		assert.Zero(t, c.scheduler.queued[onDemand].Len(), "and cost other files' misses nothing")
		c.mu.Unlock()

		openSource(t, c, "name", &source{size: stalled.size}).readsAtOnce(mib, 1)
		assert.Equal(t, time.Hour, timed(func() { stalled.check(2*mib, 1) }), "a read without a context calls at once")
		readers.Wait()
	})
}

func TestAStallEndsWhenAnyCallMakesRoom(t *testing.T) {
	for name, c := range map[string]struct{ own, other time.Duration }{
		"its own": {time.Hour, 24 * time.Hour}, "another file's": {24 * time.Hour, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			cache := newCache(t, 64*kib, kib)
			open(t, cache, hangsFor(c.other)).stall()
			f := open(t, cache, &source{size: mib, tamper: func(p []byte, offset int64) (int, error) {
				if offset == 0 {
					time.Sleep(c.own)
				}
				return len(p), nil
			}})
			for range stallCalls {
				f.timesOut(make([]byte, 1), 0, time.Second)
			}
			took := timed(func() {
				_, err := f.ReadAtContext(t.Context(), make([]byte, 1), 10*kib)
				assert.NoError(t, err)
			})
			assert.InDelta(t, 1, took.Hours(), 0.01, name)
		})
	}
}

func TestSmallAbandonedCallsAreBoundedInNumber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, mib, kib), hangsFor(time.Hour))
		for i := range int64(2 * maxUnawaited) {
			f.timesOut(make([]byte, 1), i*mib, time.Second)
		}
		assert.Len(t, f.take(), maxUnawaited)
	})
}

func TestHintsStartABoundedNumberOfCalls(t *testing.T) {
	const hints = 1000
	for files, want := range map[int64]int64{1: maxFileHints, hints: maxUnawaited} {
		synctest.Test(t, func(t *testing.T) {
			c, s := newCache(t, 4*mib, kib), hangsFor(roundTrip)
			var f subject
			for i := range int64(hints) {
				if i < files {
					f = open(t, c, s)
				}
				f.Prefetch(i*mib, 1)
			}
			now, _ := s.loads()
			assert.Equal(t, want, now.calls)
			assert.Equal(t, roundTrip, timed(func() { f.check((hints-1)*mib, 1) }), "a reader waits for no place")
			time.Sleep(time.Hour)
			assert.Len(t, s.take(), hints)
		})
	}
}

func TestHintsThatHangLeaveOtherFilesTheirs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, 4*mib, kib)
		stalled, sound := openSource(t, c, "", hangsFor(time.Hour)), open(t, c, hangsFor(roundTrip))
		for i := range int64(1000) {
			stalled.Prefetch(i*mib, 1)
		}
		for i := range int64(20) {
			sound.Prefetch(i*mib, 1)
		}
		time.Sleep(2 * roundTrip)
		assert.Len(t, sound.take(), 20)
	})
}

// The outer files' hints take every place, and each then hints and reads the inner file.
func TestHintsOfNestedFilesDoNotDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, 4*mib, kib)
		inner := open(t, c, hangsFor(roundTrip))
		for file := range int64(3) {
			outer, err := c.Open(readerFunc(func(p []byte, offset int64) (int, error) {
				inner.Prefetch(offset, int64(len(p)))
				return inner.ReadAtContext(t.Context(), p, offset)
			}), inner.size)
			require.NoError(t, err)
			for i := range int64(300) {
				outer.Prefetch((300*file+i)*mib, 1)
			}
		}
		time.Sleep(time.Hour)
		assert.Len(t, inner.take(), 900)
	})
}

func TestAReadWithoutAContextLeavesNoCallBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, 64*kib, kib), &source{size: mib})
		f.check(kib, 1) // The read then takes two calls.
		f.tamper = func(p []byte, offset int64) (int, error) {
			time.Sleep(time.Duration(1+offset) * time.Second)
			return failAt(0)(p, offset)
		}
		_, err := f.File.ReadAt(make([]byte, 18*kib), 0)
		assert.ErrorIs(t, err, errSource)
		now, _ := f.loads()
		assert.Zero(t, now)
	})
}

func TestHintsThatReadersJoinKeepToTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCacheOf(t, Config{Bytes: 64 * kib, PageSize: kib, MaxCalls: 2})
		f := open(t, c, &source{size: 1 << 30, delay: roundTrip})
		var readers sync.WaitGroup
		for reader := range int64(4) {
			readers.Go(func() {
				for offset := reader * mib; offset < 200*mib; offset += 4 * mib {
					f.Prefetch(offset, 8*kib)
					f.check(offset, 4*kib)
					c.mu.Lock()
					assert.LessOrEqual(t, c.scheduler.heldHints.Len(), 64/8)
					c.mu.Unlock()
				}
			})
		}
		readers.Wait()
	})
}

func TestAReaderThatGivesUpBehindHintsCancelsOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCacheOf(t, Config{PageSize: kib, MaxCalls: 2})
		stalled, sound := openSource(t, c, "", &source{size: mib, delay: time.Hour}), open(t, c, &source{size: mib})
		stalled.Prefetch(0, 1)
		stalled.Prefetch(10*kib, 1)
		sound.timesOut(make([]byte, 1), 0, time.Second)
		sound.readsAtOnce(0, 1)
	})
}

func TestStalledFilesHoldUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, 64*kib, kib)
		for range 5 {
			open(t, c, hangsFor(time.Hour)).stall()
		}
		sound := open(t, c, hangsOnce())
		sound.timesOut(make([]byte, 1), 0, time.Second)
		sound.readsAtOnce(0, 100*kib)
		sound.scan(mib, 2*mib, kib)
		assert.Less(t, len(sound.take()), 100, "it has read-ahead")
	})
}

type readerFunc func([]byte, int64) (int, error)

func (f readerFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }

// Rule 8. The outer files' abandoned calls fill the budget, and only then read the inner.
func TestAFileNeverWaitsForThoseThatItIsTheSourceOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, 4*kib, kib)
		inner := open(t, c, &source{size: mib})
		for i := range int64(2) {
			outer, err := c.Open(readerFunc(func(p []byte, offset int64) (int, error) {
				time.Sleep(time.Minute)
				return inner.ReadAtContext(t.Context(), p, offset)
			}), mib)
			require.NoError(t, err)
			subject{outer, inner.source, t}.timesOut(make([]byte, 4*kib), i*100*kib, time.Second)
		}
		time.Sleep(time.Hour)
		assert.Len(t, inner.take(), 2)
	})
}

func TestMaxCallsCapsAllCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := newCacheOf(t, Config{Bytes: mib, PageSize: kib, MaxCalls: 3}), &source{size: mib, delay: roundTrip}
		var readers sync.WaitGroup
		for range 4 {
			f := open(t, c, s)
			f.Prefetch(mib/2, 100*kib)
			readers.Go(func() { f.scanInParts(2, kib) })
		}
		readers.Wait()
		_, most := s.loads()
		assert.EqualValues(t, 3, most.calls)
	})
}

func TestReadersGoAheadOfHints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCacheOf(t, Config{PageSize: kib, MaxCalls: 1}), &source{size: mib, delay: roundTrip})
		for i := range int64(5) {
			f.Prefetch(i*10*kib, 2)
		}
		f.timesOut(make([]byte, 1), 200*kib, roundTrip/5) // Its call is never made,
		f.timesOut(make([]byte, 1), 20*kib, roundTrip/5)  // and this hint goes behind the others.
		var readers sync.WaitGroup
		for _, offset := range []int64{100 * kib, 40 * kib} {
			readers.Go(func() { f.check(offset, 1) })
			synctest.Wait()
		}
		readers.Wait()
		time.Sleep(time.Hour)
		var order []int64
		for _, call := range f.take() {
			order = append(order, call.offset/kib)
		}
		assert.Equal(t, []int64{0, 100, 40, 10, 30, 20}, order)
	})
}

func TestWindowsTakeNoRoomFromHints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, newCache(t, 64*kib, kib), &source{size: mib})
		f.scan(0, 100*kib, kib)
		synctest.Wait()
		f.take()
		f.Prefetch(mib/2, 48*kib)
		synctest.Wait()
		assert.EqualValues(t, 48*kib, total(f.take()))
	})
}

// Each hint that is abandoned leaves a place, which the next in the queue must not take.
func TestAStalledFileStartsNoQueuedHint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hints = 1000
		f := open(t, newCache(t, mib, kib), hangsFor(time.Hour))
		for i := range int64(hints) {
			f.Prefetch(i*mib, 1)
		}
		for i := range int64(hints) {
			if i == maxUnawaited {
				f.take()
			}
			f.timesOut(make([]byte, 1), i*mib, time.Second)
		}
		assert.Zero(t, len(f.take()), "calls since the file stalled")
	})
}
