package bufpool

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func resizable(frames, most int) Config[uint64] {
	return Config[uint64]{Frames: frames, MaxFrames: most, NoBackgroundWriter: true}
}

func (r *rig) startResize(frames int) *call {
	return r.start(func(ctx context.Context) error { return r.Resize(ctx, frames) })
}

// holds returns how many pages the pool can pin at once.
func (r *rig) holds() (n int64) {
	for ; ; n++ {
		pg, err := r.Get(r.t.Context(), uint64(1000+n))
		if err != nil {
			require.ErrorIs(r.t, err, ErrAllPinned)
			assert.Equal(r.t, n, r.Stats().Frames)
			return n
		}
		defer pg.Release()
	}
}

func TestResize(t *testing.T) {
	eachPolicy(t, resizable(4, 64), func(t *testing.T, r *rig) {
		for round, size := range []int{64, 1, 17, 17, 16, 64} {
			for k := range uint64(100) {
				r.write(k, uint64(round))
			}
			r.startResize(size).returns(nil)
			assert.LessOrEqual(t, r.mapper.Len(), size)
			assert.EqualValues(t, size, r.holds())
			for k := range uint64(100) {
				assert.EqualValues(t, round, r.read(k))
			}
		}
		for _, size := range []int{0, 65} {
			assert.ErrorContains(t, r.Resize(t.Context(), size), "it must be from 1 to 64")
		}
		require.NoError(t, r.Close())
		assert.ErrorIs(t, r.Resize(t.Context(), 2), ErrClosed)
	})
}

func TestGrowthWakesThoseWhoWaitForAFrame(t *testing.T) {
	c := resizable(1, 2)
	c.WaitForFrame = true
	schedule(t, c, func(_ *testing.T, r *rig) {
		defer r.pin(1).Release()
		get := r.startGet(2, 0).waits()
		r.startResize(2).returns(nil)
		get.returns(nil)
	})
}

func TestShrinkThatFailsLosesNothing(t *testing.T) {
	for name, hinder := range map[string]func(*rig){
		"a write fails": func(r *rig) {
			r.fail(inWrite, 6, errInjected)
			r.startResize(2).returns(errInjected)
			clear(r.faults)
		},
		"its context ends": func(r *rig) {
			pg := r.pin(6)
			shrink := r.startResize(2)
			time.Sleep(time.Minute)
			assert.EqualValues(r.t, 10, r.read(6), "the pinned page is still served")
			shrink.waits().cancel()
			shrink.returns(context.Canceled)
			pg.Release()
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachPolicy(t, resizable(8, 8), func(t *testing.T, r *rig) {
				for k := range uint64(8) {
					r.write(k, 10)
				}
				hinder(r)
				assert.EqualValues(t, 8, r.holds())
				for k := range uint64(8) {
					assert.EqualValues(t, 10, r.read(k))
				}
			})
		})
	}
}

func TestShrinkNeedsNothingOfTheFramesThatStay(t *testing.T) {
	c, told := clocked(sized(4)), []uint64(nil)
	c.OnWriteError = func(k uint64, _ error) { told = append(told, k) }
	schedule(t, c, func(t *testing.T, r *rig) {
		r.write(0, 10)
		r.write(1, 10)
		locked := r.pin(1)
		for range 5 { // These are to take the others' frames.
			r.read(2)
			r.read(3)
		}
		r.fail(inWrite, 0, errInjected)
		locked.Lock()
		r.startResize(2).returns(nil)
		locked.Unlock()
		locked.Release()
		assert.Equal(t, []uint64{0}, told)
		assert.Equal(t, []uint64{10, 10}, []uint64{r.read(0), r.read(1)})
	})
}

func TestShrinkWaitsForAViewerUntilClose(t *testing.T) {
	for want, closing := range map[error]bool{nil: false, ErrClosed: true} {
		schedule(t, resizable(2, 2), func(_ *testing.T, r *rig) {
			r.read(0)
			r.write(1, 10)
			resume := r.startView(1)
			shrink := r.startResize(1).waits()
			if closing {
				r.startClose().returns(ErrLeakedPins)
			}
			resume()
			shrink.returns(want)
		})
	}
}

func TestRule15FetchThatAShrinkOvertakes(t *testing.T) {
	for _, at := range []point{{beforeDelete, 1}, {beforeInsert, 2}} {
		schedule(t, resizable(2, 2), func(t *testing.T, r *rig) {
			first := r.pin(0)
			r.read(1)
			claim := r.stall(at.at, at.key)
			get := r.startGet(2, 0)
			shrink := r.startResize(1).waits()
			first.Release()
			claim.resume(nil)
			get.returns(nil)
			shrink.returns(nil)
			assert.Equal(t, 1, r.mapper.Len())
		})
	}
}

func TestShrinkEvictsAPageThatIsAlwaysPinnedAndDirty(t *testing.T) {
	slowly(t, resizable(2, 2), 10*time.Millisecond, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
		create(t, p, 0, 1)
		create(t, p, 1, 1)
		ctx, stop := context.WithCancel(t.Context())
		var users sync.WaitGroup
		for range 3 {
			users.Go(func() {
				for ctx.Err() == nil {
					pg, err := p.Get(t.Context(), 1)
					require.NoError(t, err)
					change(&pg, 1, 2)
					time.Sleep(9 * time.Millisecond)
					pg.Release()
				}
			})
			time.Sleep(3 * time.Millisecond)
		}
		assert.NoError(t, p.Resize(t.Context(), 1))
		stop()
		users.Wait()
	})
}

// A laggard store takes a minute to notice that a write's context has ended.
type laggard struct{ Store[uint64] }

func (s laggard) WritePage(ctx context.Context, k uint64, page []byte) error {
	err := s.Store.WritePage(ctx, k, page)
	if err != nil {
		time.Sleep(time.Minute)
	}
	return err
}

func TestResizeEndedByCloseSaysSoThoughItsDeadlineFollows(t *testing.T) {
	schedule(t, sized(2), func(_ *testing.T, r *rig) {
		r.config.Store = laggard{r.store}
		r.write(1, 10)
		r.write(2, 20)
		r.stall(inWrite, 2)
		resize := r.start(func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			return r.Resize(ctx, 1)
		}).waits()
		closing := r.startClose()
		time.Sleep(time.Minute)
		closing.returns(nil)
		resize.returns(ErrClosed)
	})
}

func TestShrinkKeepsTheHotPages(t *testing.T) {
	const size, hot = 1000, 100
	eachPolicy(t, sized(size), func(t *testing.T, r *rig) {
		for k := range uint64(size - hot) {
			r.write(k, 1)
		}
		for round := range uint64(5) {
			for _, k := range keysFrom(5000, hot) {
				r.write(k, round)
			}
		}
		r.startResize(2 * hot).returns(nil)
		before := r.Stats()
		for _, k := range keysFrom(5000, hot) {
			assert.EqualValues(t, 4, r.read(k))
		}
		assert.Equal(t, before.Misses, r.Stats().Misses)
		assert.Equal(t, []int64{2 * hot, size - 2*hot}, []int64{before.Cached, before.Evictions})
	})
}

func TestShrinkEvictsNothingWhileFramesThatStayAreEmpty(t *testing.T) {
	eachPolicy(t, sized(64), func(t *testing.T, r *rig) {
		for k := range uint64(64) {
			r.write(k, 10)
		}
		require.NoError(t, r.DropRange(t.Context(), 0, 39))
		r.startResize(24).returns(nil)
		for _, k := range keysFrom(40, 24) {
			assert.EqualValues(t, 10, r.read(k))
		}
		stats := r.Stats()
		assert.Equal(t, []int64{0, 64}, []int64{stats.Evictions, stats.Misses})
	})
}

func TestShrinkWritesInRunsUnderLoad(t *testing.T) {
	const size, latency = 1024, 5 * time.Millisecond
	slowly(t, inRuns(Config[uint64]{Frames: size, WaitForFrame: true}), latency, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
		defer keepChanging(t, p, keysFrom(0, size))()
		time.Sleep(latency)
		start := time.Now()
		require.NoError(t, p.Resize(t.Context(), size/2))
		assert.Less(t, time.Since(start), 20*latency, "one write at a time would take 512")
	})
}

// moving stalls a shrink between the Delete and the Insert of page 1, whose version is 10.
func (r *rig) moving() (shrink *call, insert *stall) {
	r.read(0)
	r.read(2)
	r.write(1, 10)
	require.NoError(r.t, r.DropFunc(r.t.Context(), func(k uint64) bool { return k != 1 }))
	insert = r.stall(beforeInsert, 1)
	shrink = r.startResize(2).waits()
	require.False(r.t, r.has(1))
	return shrink, insert
}

func TestRule16PageThatIsMovingDoesNotGoStale(t *testing.T) {
	t.Run("a write", func(t *testing.T) {
		schedule(t, sized(3), func(t *testing.T, r *rig) {
			shrink, insert := r.moving()
			r.write(1, 11)
			evictor := r.startGet(3, 0).waits()
			insert.resume(nil)
			shrink.returns(nil)
			evictor.returns(nil)
			assert.EqualValues(t, 11, r.read(1))
		})
	})
	t.Run("a Put", func(t *testing.T) {
		schedule(t, sized(3), func(t *testing.T, r *rig) {
			shrink, insert := r.moving()
			put := r.startPut(1, 11).waits()
			insert.resume(nil)
			shrink.returns(nil)
			put.returns(nil)
			assert.EqualValues(t, 11, r.read(1))
		})
	})
	t.Run("a drop", func(t *testing.T) {
		schedule(t, sized(3), func(t *testing.T, r *rig) {
			shrink, insert := r.moving()
			drops := []*call{
				r.startDrop(1).waits(),
				r.start(func(ctx context.Context) error { return r.DropFunc(ctx, func(uint64) bool { return true }) }).waits(),
			}
			insert.resume(nil)
			for _, c := range append(drops, shrink) {
				c.returns(nil)
			}
			assert.False(t, r.has(1))
		})
	})
}

func TestShrinkWaitsForNoLockOfAPageThatItDoesNotDrain(t *testing.T) {
	schedule(t, clocked(sized(4)), func(t *testing.T, r *rig) {
		for k := range uint64(4) {
			r.read(k)
		}
		two, three, evictors := r.pin(2), r.pin(3), r.frameOf(2)
		require.True(t, evictors.BeginDrain()) // as a miss does after maxWastedWrites
		shrink := r.start(func(ctx context.Context) error { return r.Resize(ctx, 2) })
		two.Release()
		synctest.Wait() // The shrink has seen page 2 unused, and waits for page 3, which it drains.
		r.table.EndDrain(evictors)
		two = r.pin(2)
		two.Lock()
		three.Release()
		get := r.startGet(3, 0)
		time.Sleep(time.Minute)
		assert.True(t, get.ended(), "the fetch waits for the shrink's drain, and the shrink for the fetcher's lock")
		two.Unlock()
		two.Release()
		time.Sleep(time.Minute)
		shrink.returns(nil)
	})
}
