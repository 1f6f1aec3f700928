package bufpool

import (
	"context"
	"sync"
	"testing"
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
	schedule(t, frames(2), func(_ *testing.T, r *rig) {
		r.Pool.store = laggard{r.store}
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
