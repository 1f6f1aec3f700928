package bufpool

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPageChangedDuringItsWriteStaysDirty(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		write := r.stall(inWrite, 1)
		flush := r.start(r.Flush)
		r.write(1, 11)
		write.resume(nil)
		flush.returns(nil)
		assert.EqualValues(t, 10, r.store.durableVersion(1))
		r.flush()
		assert.EqualValues(t, 11, r.store.durableVersion(1))
		r.flush()
		assert.Equal(t, 2, r.store.count(inWrite))
	})
}

func TestFlushIsServedByAnotherWriteThatBeganAfterIt(t *testing.T) {
	for _, outcome := range []error{nil, errInjected} {
		schedule(t, sized(2), func(t *testing.T, r *rig) {
			r.write(1, 10)
			r.write(2, 20)
			first := r.stall(inWrite, 1)
			flush := r.start(r.Flush)
			second := r.stall(inWrite, 2)
			other := r.start(func(ctx context.Context) error { return r.WriteRange(ctx, 2, 2) })
			first.resume(nil)
			flush.waits()
			r.write(2, 21)
			second.resume(outcome)
			other.returns(outcome)
			flush.returns(nil)
			assert.Equal(t, map[error]uint64{nil: 20, errInjected: 21}[outcome], r.store.durableVersion(2))
		})
	}
}

func TestFailedWriteLeavesThePageDirty(t *testing.T) {
	for _, fault := range []point{{inWrite, 1}, {inLog, 10}} {
		t.Run(string(fault.at), func(t *testing.T) {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				r.write(1, 10)
				r.fail(fault.at, fault.key, errInjected)
				r.start(r.Flush).returns(errInjected)
				r.startGet(2, 0).returns(errInjected)
				checkAtRest(t, r.Pool)
				assert.Zero(t, r.store.version(1))
				assert.EqualValues(t, 2, r.Stats().FailedWrites)

				r.fail(fault.at, fault.key, nil)
				r.flush()
				assert.EqualValues(t, 10, r.store.durableVersion(1))
			})
		})
	}
}

func TestFlushGoesOnPastAFailedWrite(t *testing.T) {
	schedule(t, sized(4), func(t *testing.T, r *rig) {
		for k := range uint64(4) {
			r.write(k, 10)
			r.fail(inWrite, k%3, errInjected)
		}
		assert.EqualError(t, r.Flush(t.Context()),
			"bufpool: writing page 0: injected fault (and 2 more pages were not written)")
		assert.Equal(t, map[uint64]uint64{3: 10}, r.store.durable)
	})
}

func TestReadsGoOnWhileWritesFail(t *testing.T) {
	schedule(t, sized(4), func(t *testing.T, r *rig) {
		for k := range uint64(3) {
			r.write(k, 10)
			r.fail(inWrite, k, errInjected)
		}
		for k := range uint64(10) {
			r.read(100 + k)
		}
		assert.LessOrEqual(t, r.store.count(inWrite), 10, "a fetch tries one write at most")
		assert.EqualValues(t, 10, r.read(0))
	})
}

func TestLogIsFlushedToTheHighestLSNBeforeTheWrite(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 30)
		r.write(1, 20)
		log := r.stall(inLog, 30)
		evictor := r.startGet(2, 0).waits()
		assert.Zero(t, r.store.count(inWrite))
		log.resume(nil)
		evictor.returns(nil)

		r.write(2, 5) // The frame's last page leaves no LSN behind.
		r.fail(inLog, 5, errInjected)
		r.start(r.Flush).returns(errInjected)
	})
}

func TestFailedSyncIsNeverReportedAsSuccess(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		r.write(1, 10)
		sync := r.stall(inSync, 0)
		first := r.start(r.Flush)
		beside := r.start(r.Flush).waits() // Its own sync would succeed.
		sync.resume(errInjected)
		first.returns(ErrSyncFailed)
		beside.returns(ErrSyncFailed)

		r.write(2, 20)
		for _, err := range []error{r.Flush(t.Context()), r.Close(), r.Close()} {
			assert.ErrorIs(t, err, ErrSyncFailed)
			assert.ErrorIs(t, err, errInjected)
		}
		assert.Equal(t, map[uint64]uint64{2: 20}, r.store.durable)
	})
}

func TestCancelledSyncIsNoFailure(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.stall(inSync, 0)
		first := r.start(r.Flush)
		queued := r.start(r.Flush).waits()
		for _, flush := range []*call{queued, first} {
			flush.cancel()
			flush.returns(context.Canceled)
		}
		r.flush()
		assert.EqualValues(t, 10, r.store.durableVersion(1))
	})
}

// This uses no bubble, to which a goroutine that waits for a lock is running.
func TestFlushWaitsForALockedPage(t *testing.T) {
	r := newRig(t, sized(2))
	r.write(1, 10)
	r.write(2, 20)
	pg := r.pin(2)
	pg.Lock()
	write := r.stall(inWrite, 1)
	flushed := make(chan error)
	go func() { flushed <- r.Flush(t.Context()) }()
	write.outcome <- nil

	r.read(3) // The lock's holder can still evict.
	stamp(pg.Bytes(), 2, 21)
	pg.MarkDirty(21)
	pg.Unlock()
	require.NoError(t, <-flushed)
	assert.EqualValues(t, 21, r.store.durableVersion(2))
	pg.Release()
}

// A lateContext ends just after the first look at it.
type lateContext struct {
	context.Context
	cancel func()
}

func (c lateContext) Err() error {
	defer c.cancel()
	return c.Context.Err()
}

func TestWaitForALockedPageCanBeCancelled(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		pg := r.pin(1)
		pg.Lock()
		ctx, cancel := context.WithCancel(t.Context())
		require.ErrorIs(t, r.Flush(lateContext{ctx, cancel}), context.Canceled)
		pg.Unlock()
		pg.Release()
		synctest.Wait()
		r.write(1, 11)
	})
}

// A panicky store panics in one step, once.
type panicky struct {
	Store[uint64]
	at step
}

func (s *panicky) maybePanic(at step) {
	if s.at == at {
		s.at = ""
		panic(at)
	}
}

func (s *panicky) ReadPage(ctx context.Context, k uint64, page []byte) error {
	s.maybePanic(inRead)
	return s.Store.ReadPage(ctx, k, page)
}

func (s *panicky) WritePage(ctx context.Context, k uint64, page []byte) error {
	s.maybePanic(inWrite)
	return s.Store.WritePage(ctx, k, page)
}

func (s *panicky) Sync(ctx context.Context) error {
	s.maybePanic(inSync)
	return s.Store.Sync(ctx)
}

func TestStoreThatPanicsLeavesNothingHeld(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		store := &panicky{Store: r.store, at: inRead}
		r.config.Store = store
		assert.Panics(t, func() { r.read(1) })
		r.write(1, 10)
		store.at = inWrite
		assert.Panics(t, r.flush)
		r.flush()
		assert.EqualValues(t, 10, r.store.durableVersion(1))
		r.write(1, 11)
		log := r.config.FlushLog
		r.config.FlushLog = func(context.Context, uint64) error { panic(inLog) }
		assert.Panics(t, func() { r.read(2) })
		r.config.FlushLog = log
		r.read(2)
		assert.EqualValues(t, 11, r.store.version(1))
		store.at = inSync
		assert.Panics(t, r.flush)
		r.start(r.Flush).returns(ErrSyncFailed)
	})
}

func TestRule9CoversTheWriteOfAPageThatWasDropped(t *testing.T) {
	for name, flush := range map[string]func(context.Context, *rig) error{
		"Close":      func(_ context.Context, r *rig) error { return r.Close() },
		"Flush":      func(ctx context.Context, r *rig) error { return r.Flush(ctx) },
		"WriteRange": func(ctx context.Context, r *rig) error { return r.WriteRange(ctx, 1, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				r.write(1, 10)
				write := r.stall(inWrite, 1)
				r.start(func(ctx context.Context) error { return r.WriteRange(ctx, 1, 1) }).waits()
				drop := r.startDrop(1).waits()
				second := r.start(func(ctx context.Context) error { return flush(ctx, r) })
				assert.False(t, second.ended(), "it has returned while WritePage is running")
				write.resume(nil)
				drop.returns(nil)
				second.returns(nil)
			})
		})
	}
}
