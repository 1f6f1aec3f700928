package bufpool

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDropDiscardsChanges(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.write(2, 20)
		r.startDrop(2).returns(nil)
		r.startDrop(99).returns(nil)
		r.flush()
		assert.Zero(t, r.read(2))
		assert.Equal(t, 1, r.store.count(inWrite))
		assert.Zero(t, r.Stats().Evictions, "the dropped page's frame is used first")
	})
}

func TestDropFunc(t *testing.T) {
	schedule(t, sized(16), func(t *testing.T, r *rig) {
		for k := range uint64(10) {
			r.write(k, 100+k)
		}
		require.NoError(t, r.DropFunc(t.Context(), func(k uint64) bool {
			r.read(0) // match may use the pool.
			return k >= 4
		}))
		r.flush()
		assert.Equal(t, map[uint64]uint64{0: 100, 1: 101, 2: 102, 3: 103}, r.store.durable)
		assert.Equal(t, 4, r.mapper.Len())
	})
}

func TestDropFuncDropsAllBeforeItWaits(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.write(2, 20)
		write := r.stall(inWrite, 1)
		flush := r.start(r.Flush)
		drop := r.start(func(ctx context.Context) error {
			return r.DropFunc(ctx, func(uint64) bool { return true })
		}).waits()
		assert.False(t, r.has(2))
		drop.cancel()
		drop.returns(context.Canceled)
		write.resume(nil)
		flush.returns(nil)
		assert.Zero(t, r.store.version(2))
	})
}

func TestRule8DropDuringAStalledRead(t *testing.T) {
	schedule(t, sized(4), func(t *testing.T, r *rig) {
		r.store.set(1, 10)
		read := r.stall(inRead, 1)
		reader, waiter := r.startGet(1, 0), r.startGet(1, 0)
		drop := r.startDrop(1).waits()
		waiter.returns(ErrDropped)

		read.resume(nil)
		drop.returns(nil)
		reader.returns(ErrDropped)
		r.store.set(1, 11) // The file is removed and made again.
		assert.EqualValues(t, 11, r.read(1))
	})
}

func TestRule8NewPageWaitsForOldIO(t *testing.T) {
	for _, c := range []struct {
		name    string
		at      step
		outcome error
	}{
		{"read", inRead, nil},
		{"failed read", inRead, errInjected},
		{"write", inWrite, nil},
		{"failed write", inWrite, errInjected},
	} {
		t.Run(c.name, func(t *testing.T) {
			schedule(t, sized(4), func(t *testing.T, r *rig) {
				io := r.stall(c.at, 1)
				if c.at == inRead {
					r.startGet(1, 0)
				} else {
					r.write(1, 10)
					r.start(r.Flush)
				}
				// A drop that gives up leaves the rest to whoever ends the I/O.
				drop, again := r.startDrop(1).waits(), r.startDrop(1).waits()
				drop.cancel()
				drop.returns(context.Canceled)
				create := r.startCreate(1, 11).waits()

				again.cancel()
				io.resume(c.outcome)
				create.returns(nil)
				r.flush()
				assert.EqualValues(t, 11, r.read(1))
				assert.EqualValues(t, 11, r.store.durableVersion(1))
			})
		})
	}
}

func TestRule8FailedWriteDoesNotReviveADroppedPage(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		write := r.stall(inWrite, 1)
		r.start(r.Flush)
		drop := r.startDrop(1).waits()
		write.resume(errInjected)
		drop.returns(nil)
		r.read(2)
		r.flush()
		assert.Equal(t, 1, r.store.count(inWrite))
	})
}

func TestRule8DropDuringTheLogFlushStopsTheWrite(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		log := r.stall(inLog, 10)
		flush := r.start(r.Flush)
		drop := r.startDrop(1).waits()
		log.resume(nil)
		drop.returns(nil)
		flush.returns(nil)
		assert.Zero(t, r.store.count(inWrite))
	})
}

func TestRule8LastToUnpinFrees(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		old, older := r.pin(1), r.pin(1)
		r.startDrop(1).returns(nil)
		r.startCreate(1, 11).returns(nil)
		change(old, 1, 10)
		r.flush()
		assert.EqualValues(t, 11, r.store.version(1))

		current := r.pin(1)
		old.Release()
		r.startGet(2, 0).returns(ErrAllPinned)
		assert.EqualValues(t, 10, readAndRelease(t, older, 1))
		r.startGet(2, 0).returns(nil)
		assert.EqualValues(t, 11, readAndRelease(t, current, 1))
		r.flush()
		assert.Equal(t, 1, r.store.count(inWrite))
	})
}

func TestRule8DroppedPageLeavesItsBankThoughPinned(t *testing.T) {
	schedule(t, inBanks(t, 4, 1, 2), func(_ *testing.T, r *rig) {
		r.write(1, 10)
		defer r.pin(1).Release()
		defer r.pin(2).Release()
		write := r.stall(inWrite, 1)
		r.start(r.Flush)
		r.startDrop(1)
		get := r.startGet(3, 0).waits()
		write.resume(nil)
		get.returns(nil)
	})
}

func TestDropWaitsOutAClaim(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.read(1)
		unmap := r.stall(beforeDelete, 1)
		evictor := r.startGet(2, 0)
		drop := r.startDrop(1).waits()
		unmap.resume(nil)
		drop.returns(nil)
		evictor.returns(nil)
		assert.True(t, r.has(2))
	})
}

// This uses no bubble, to which a goroutine that waits for a lock is running.
func TestRule8DropWhileCreateWaitsForTheLock(t *testing.T) {
	r := newRig(t, sized(2))
	r.write(1, 10)
	old := r.pin(1)
	old.RLock()
	created := make(chan error)
	go func() {
		_, err := r.Create(t.Context(), 1)
		created <- err
	}()
	for old.frame.Lock.TryRLock() { // until Create has queued
		old.frame.Lock.RUnlock()
		runtime.Gosched()
	}
	require.NoError(t, r.Drop(t.Context(), 1))
	old.RUnlock()
	require.ErrorIs(t, <-created, ErrDropped)
	assert.EqualValues(t, 10, readAndRelease(t, old, 1), "a pin keeps the old bytes")
}

// A fetch that has no frame yet comes after the drop, so the manual asks for a
// second drop once the file is gone.
func TestSecondDropCatchesAFetchThatTheFirstMissed(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.store.set(1, 10)
		r.write(2, 20)
		eviction, read := r.stall(inWrite, 2), r.stall(inRead, 1)
		late := r.startGet(1, 10)
		dropFile := func(ctx context.Context) error { return r.DropFunc(ctx, func(k uint64) bool { return k == 1 }) }
		r.start(dropFile).returns(nil)
		eviction.resume(nil)
		r.store.set(1, 0) // The file is removed.
		second := r.start(dropFile).waits()
		read.resume(nil)
		second.returns(nil)
		late.returns(ErrDropped)
		assert.Zero(t, r.read(1))
	})
}
