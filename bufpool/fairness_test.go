package bufpool

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Views that went on by their bias would use up a time slice each, while the writer
// waited for the readers ahead of it to be scheduled.
func TestViewsQueueBehindAWriterThatWaitsForTheLock(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.view(1)
		r.view(1)
		reader := r.pin(1)
		reader.RLock()
		writer := r.start(func(context.Context) error { r.write(1, 11); return nil }).waits()
		view := r.start(func(context.Context) error {
			assert.EqualValues(t, 11, r.view(1))
			return nil
		}).waits()
		reader.RUnlock()
		reader.Release()
		writer.returns(nil)
		view.returns(nil)
	})
}

// keepChanging changes each of the pages every millisecond, until stop.
func keepChanging(t *testing.T, p *Pool[uint64], keys []uint64) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var changers sync.WaitGroup
	for _, k := range keys {
		create(t, p, k, 1)
	}
	for part := range 4 {
		changers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				for _, k := range keys[part*len(keys)/4 : (part+1)*len(keys)/4] {
					if pg, err := p.Get(ctx, k); err == nil {
						change(&pg, k, 2)
						pg.Release()
					}
				}
			}
		})
	}
	return func() {
		cancel()
		changers.Wait()
	}
}

func TestMissIsServedWhenEveryFrameIsHotAndDirty(t *testing.T) {
	const size, latency = 16, 5 * time.Millisecond
	for _, policy := range []Policy{Adaptive, Clock} {
		for _, c := range []Config[uint64]{sized(size), {Frames: size, WaitForFrame: true}} {
			c.Policy = policy
			slowly(t, c, latency, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
				defer keepChanging(t, p, keysFrom(0, size))()
				ctx, cancel := context.WithTimeout(t.Context(), (maxWastedWrites+3)*latency)
				defer cancel()
				assert.NoError(t, touch(ctx, p, 1000))
			})
		}
	}
}

func TestPrefetchDoesNotOvertakeAFetchThatWaitsForAFrame(t *testing.T) {
	c := sized(2)
	c.WaitForFrame = true
	schedule(t, c, func(t *testing.T, r *rig) {
		defer r.pin(1).Release()
		held := r.pin(2)
		get := r.startGet(3, 0).waits()
		woken := r.stall(afterLookup, 3)
		held.Release()
		synctest.Wait()
		r.Prefetch(t.Context(), 4)
		assert.False(t, r.has(4))
		woken.resume(nil)
		get.returns(nil)
	})
}

func TestScanWhosePrefetchingStartsLateRecovers(t *testing.T) {
	const size, ahead = 512, 64
	scan := func(r *rig, ring *Ring[uint64], first uint64, batch int) (misses, inLastHalf int64) {
		view, prefetch := r.View, r.Prefetch
		if ring != nil {
			view, prefetch = ring.View, ring.Prefetch
		}
		before := r.Stats().Misses
		for i, k := range keysFrom(first, 4*size) {
			if i == 2*size {
				inLastHalf = -r.Stats().Misses
			}
			if i%batch == 0 {
				prefetch(r.t.Context(), keysFrom(k+ahead, batch)...)
				synctest.Wait()
			}
			require.NoError(r.t, view(r.t.Context(), k, func([]byte) error { return nil }))
		}
		return r.Stats().Misses - before, inLastHalf + r.Stats().Misses
	}
	eachPolicy(t, inRuns(sized(size)), func(t *testing.T, r *rig) {
		for i, batch := range []int{16, ahead} {
			first := uint64(i+1) << 20
			ring := r.ring(2 * ahead)
			misses, _ := scan(r, ring, first, batch)
			assert.EqualValues(t, ahead, misses, "only the first window")
			// Each of these starts beside the pages that those before it left unused.
			for j, ring := range []*Ring[uint64]{ring, nil, r.ring(2 * ahead), nil} {
				_, misses = scan(r, ring, first+uint64(j+1)<<16, batch)
				assert.Zero(t, misses, "scan %d", j)
			}
			require.NoError(t, r.DropRange(t.Context(), 0, 1<<30))
		}
	})
}

func TestCloseDoesNotTakeRefusedFetchesForLeaks(t *testing.T) {
	for range 20 {
		r := newRig(t, sized(1))
		leak := r.pin(1)
		require.ErrorIs(t, r.Close(), ErrLeakedPins)
		leak.Release()
		var stop atomic.Bool
		var late sync.WaitGroup
		running := make(chan struct{}, 1)
		late.Go(func() {
			for running <- struct{}{}; !stop.Load(); {
				_, err := r.Get(t.Context(), 1)
				assert.ErrorIs(t, errors.Join(err, r.View(t.Context(), 1, nil)), ErrClosed)
			}
		})
		<-running
		assert.NoError(t, r.Close())
		stop.Store(true)
		late.Wait()
	}
}

func TestRefusedFetchTouchesNoFrame(t *testing.T) {
	r := newRig(t, sized(1))
	r.read(1)
	require.NoError(t, r.Close())
	before := r.table.At(0).State()
	assert.ErrorIs(t, touch(t.Context(), r.Pool, 1), ErrClosed)
	assert.Equal(t, before, r.table.At(0).State(), "a pin would have left its count of a hit")
}
