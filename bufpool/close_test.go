package bufpool

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r *rig) startClose() *call { return r.start(func(context.Context) error { return r.Close() }) }

func TestClose(t *testing.T) {
	schedule(t, Config[uint64]{Frames: 4}, func(t *testing.T, r *rig) {
		r.write(1, 10)
		require.NoError(t, r.Close())
		assert.EqualValues(t, 10, r.store.durableVersion(1))

		r.startGet(1, 0).returns(ErrClosed)
		r.startGet(2, 0).returns(ErrClosed)
		r.startCreate(1, 0).returns(ErrClosed)
		r.startDrop(1).returns(ErrClosed)
		r.start(r.Flush).returns(ErrClosed)
		assert.ErrorIs(t, r.DropFunc(t.Context(), nil), ErrClosed)
		require.NoError(t, r.Close())
		assert.Equal(t, 1, r.store.count(inSync))
	})
}

func TestCloseReportsLeakedPins(t *testing.T) {
	schedule(t, sized(4), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.write(2, 20)
		first, again, locked := r.pin(1), r.pin(1), r.pin(2)
		locked.Lock()

		err := r.Close()
		assert.ErrorIs(t, err, ErrLeakedPins)
		assert.ErrorContains(t, err, "pins: 3, pages: 2, among them [1 2]")
		assert.ErrorContains(t, err, "still locked")
		assert.Equal(t, map[uint64]uint64{1: 10}, r.store.durable)

		locked.Unlock()
		for _, pg := range []*Page[uint64]{first, again, locked} {
			pg.Release()
		}
		require.NoError(t, r.Close())
		assert.EqualValues(t, 20, r.store.durableVersion(2))
	})
}

func TestCloseReportsAChangeThatItsFlushMissed(t *testing.T) {
	schedule(t, sized(1), func(_ *testing.T, r *rig) {
		pg := r.pin(1)
		sync := r.stall(inSync, 0)
		closing := r.startClose()
		change(pg, 1, 10)
		pg.Release()
		sync.resume(nil)
		closing.returns(ErrLeakedPins)
	})
}

func TestFetchThatCloseOvertakesGetsNoPage(t *testing.T) {
	for _, at := range []step{afterLookup, beforeInsert} {
		t.Run(string(at), func(t *testing.T) {
			schedule(t, sized(1), func(_ *testing.T, r *rig) {
				fetch := r.stall(at, 1)
				create := r.startCreate(1, 10)
				r.startClose().returns(nil)
				fetch.resume(nil)
				create.returns(ErrClosed)
			})
		})
	}
}

func TestNobodyTakesOverAReadAfterClose(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		read := r.stall(inRead, 1)
		reader, waiter := r.startGet(1, 0), r.startGet(1, 0)
		r.startClose().returns(ErrLeakedPins)
		read.resume(errInjected)
		reader.returns(errInjected)
		waiter.returns(ErrClosed)
		assert.Equal(t, 1, r.store.count(inRead))
	})
}

func TestFailedCloseCanBeRepeated(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.fail(inWrite, 1, errInjected)
		r.startClose().returns(errInjected)
		r.fail(inWrite, 1, nil)
		r.startClose().returns(nil)
		assert.EqualValues(t, 10, r.store.durableVersion(1))
	})
}

func TestCloseStopsTheWriterInMidWrite(t *testing.T) {
	schedule(t, clocked(Config[uint64]{Frames: 2}), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.stall(inWrite, 1)
		for k := range uint64(8) {
			r.read(2 + k)
			synctest.Wait()
		}
		require.Equal(t, 1, r.store.count(inWrite))
		r.startClose().returns(nil)
		assert.EqualValues(t, 10, r.store.durableVersion(1))
		assert.Zero(t, r.Stats().FailedWrites)
	})
}

// The store may be closed as soon as Close returns.
func TestFlushThatCloseOvertakesLeavesTheStoreAlone(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		write := r.stall(inWrite, 1)
		flush := r.start(r.Flush)
		closing := r.startClose().waits()
		write.resume(nil)
		closing.returns(nil)
		flush.returns(ErrClosed)
		assert.Equal(t, 1, r.store.count(inSync))
		assert.EqualValues(t, 10, r.store.durableVersion(1))
	})
}

func TestCloseOutlastsAFlushsCallOfTheLog(t *testing.T) {
	schedule(t, sized(8), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.write(3, 30)
		log := r.stall(inLog, 30)
		flush := r.start(r.Flush).waits()
		closing := r.start(func(context.Context) error { return r.Close() })
		if !flush.ended() { // Close may also end the call.
			assert.False(t, closing.ended(), "Close has returned while FlushLog is running")
			log.resume(nil)
		}
		closing.returns(nil)
	})
}

func TestFlushCallsNoLogAfterClose(t *testing.T) {
	const pages = maxShare + 2
	schedule(t, sized(pages), func(t *testing.T, r *rig) {
		var closed atomic.Bool
		r.config.FlushLog = func(context.Context, uint64) error {
			assert.False(t, closed.Load(), "FlushLog was called after Close had returned nil")
			return nil
		}
		for k := range uint64(pages) {
			r.write(k, k+1)
		}
		// The flush is held up between its two shares, as by the scheduler.
		b := r.newWriteBatch(everyLSN)
		listed := r.dirtyPages(nil)
		b.write(t.Context(), listed[:maxShare], nil)
		require.NoError(t, r.Close())
		closed.Store(true)
		b.write(t.Context(), listed[maxShare:], nil)
	})
}
