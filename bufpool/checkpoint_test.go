package bufpool

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlushWritesInKeyOrderAndAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		config      Config[uint64]
		most, calls int
	}{
		"by default":        {Config[uint64]{}, defaultConcurrency, 2000},
		"as told":           {Config[uint64]{NoBackgroundWriter: true, Concurrency: 4}, 4, 2000},
		"on the caller":     {Config[uint64]{NoBackgroundWriter: true}, 1, 2000},
		"in runs":           {inRuns(Config[uint64]{}), defaultConcurrency, 32},
		"in runs, serially": {inRuns(Config[uint64]{Concurrency: 1}), 1, 32},
	} {
		t.Run(name, func(t *testing.T) {
			var logged []uint64
			c.config.Frames, c.config.FlushLog = 4096, func(_ context.Context, lsn uint64) error {
				time.Sleep(time.Millisecond)
				logged = append(logged, lsn)
				return nil
			}
			slowly(t, c.config, time.Millisecond, func(t *testing.T, p *Pool[uint64], store *slowStore) {
				for i, k := range rand.New(rand.NewPCG(1, 2)).Perm(2000) {
					create(t, p, uint64(k), uint64(i+1))
				}
				assert.EqualValues(t, 2000, p.Stats().Dirty)
				start := time.Now()
				require.NoError(t, p.Flush(t.Context()))
				assert.Equal(t, time.Duration(1+c.calls/c.most)*time.Millisecond, time.Since(start))
				assert.Equal(t, []uint64{2000}, logged)
				assert.Equal(t, c.most, store.most)
				assert.Zero(t, p.Stats().Dirty)

				calls := store.made()
				require.Len(t, calls, c.calls)
				for i, call := range calls { // Calls that start together may be noted in any order.
					assert.Equal(t, i/c.most, int(call.first)/calls[0].pages/c.most)
				}
			})
		})
	}
}

func TestRunThatFailsPartWay(t *testing.T) {
	for _, fault := range []point{{inWrite, 5}, {inLog, 19}} {
		t.Run(string(fault.at), func(t *testing.T) {
			schedule(t, inRuns(sized(16)), func(t *testing.T, r *rig) {
				for k := range uint64(10) {
					r.write(k, 10+k)
				}
				bad := fault.key % 10
				r.fail(fault.at, fault.key, errInjected)
				r.start(r.Flush).returns(errInjected)
				for k := range uint64(10) {
					assert.Equal(t, k != bad, r.store.durableVersion(k) == 10+k, "page %d", k)
				}
				stats := r.Stats()
				assert.Equal(t, []int64{9, 1, 1}, []int64{stats.Writes, stats.FailedWrites, stats.Dirty})

				r.fail(fault.at, fault.key, nil)
				require.NoError(t, r.FlushBefore(t.Context(), 11+bad))
				assert.Equal(t, 10+bad, r.store.durableVersion(bad))
			})
		})
	}
}

func TestRunGoesRoundALockedPageAndADroppedOne(t *testing.T) {
	schedule(t, inRuns(sized(16)), func(t *testing.T, r *rig) {
		for k := range uint64(10) {
			r.write(k, 10)
		}
		locked := r.pin(2)
		locked.Lock()
		log := r.stall(inLog, 10)
		flush := r.start(r.Flush)
		drop := r.startDrop(7).waits()
		log.resume(nil)
		drop.returns(nil)
		flush.waits()
		assert.Len(t, r.store.current, 8)

		stamp(locked.Bytes(), 2, 20)
		locked.MarkDirty(20)
		log = r.stall(inLog, 20)
		locked.Unlock()
		locked.Release()
		flush.waits()
		assert.Zero(t, r.store.version(2), "the batch's log does not cover a later change")
		log.resume(nil)
		flush.returns(nil)
		assert.EqualValues(t, 20, r.store.durableVersion(2))
		assert.Zero(t, r.store.version(7))
	})
}

func TestFlushBefore(t *testing.T) {
	schedule(t, sized(8), func(t *testing.T, r *rig) {
		checkpoint := func(lsn uint64) map[uint64]uint64 {
			clear(r.store.durable)
			require.NoError(t, r.FlushBefore(t.Context(), lsn))
			return r.store.durable
		}
		r.write(1, 99)
		r.write(2, 100)
		r.write(3, 50)
		r.write(3, 150)
		r.write(4, 0)
		r.write(4, 160)
		r.startCreate(5, 170).returns(nil)
		assert.Equal(t, map[uint64]uint64{4: 160, 5: 170}, checkpoint(0))
		assert.Equal(t, map[uint64]uint64{1: 99, 3: 150}, checkpoint(100))
		r.write(3, 200)
		assert.Equal(t, map[uint64]uint64{2: 100}, checkpoint(200))
	})
}

func TestFlushesWaitForAChangeThatIsLoggedAndNotYetMarked(t *testing.T) {
	for name, flush := range map[string]func(*Pool[uint64], context.Context) error{
		"Flush":       (*Pool[uint64]).Flush,
		"FlushBefore": func(p *Pool[uint64], ctx context.Context) error { return p.FlushBefore(ctx, 10) },
		"WriteRange":  func(p *Pool[uint64], ctx context.Context) error { return p.WriteRange(ctx, 1, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				pg := r.pin(1)
				pg.Lock()
				start := func() *call { return r.start(func(ctx context.Context) error { return flush(r.Pool, ctx) }).waits() }
				impatient, checkpoint := start(), start()
				impatient.cancel()
				impatient.returns(context.Canceled)
				r.start(func(ctx context.Context) error { return r.WriteRange(ctx, 2, 3) }).returns(nil)
				stamp(pg.Bytes(), 1, 5)
				pg.MarkDirty(5)
				pg.Unlock()
				pg.Release()
				checkpoint.returns(nil)
				assert.EqualValues(t, 5, r.store.version(1))
			})
		})
	}
}

func TestCreatedPagesFirstLockSurvivesAFlushBeforeIt(t *testing.T) {
	for _, cached := range []bool{false, true} {
		for _, try := range []bool{false, true} {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				if cached {
					r.read(1)
				}
				first, err := r.Create(t.Context(), 1)
				require.NoError(t, err)
				pg := first.Move()
				require.True(t, pg.TryRLock())
				pg.RUnlock()
				r.flush()
				if try {
					require.True(t, pg.TryLock())
				} else {
					pg.Lock()
				}
				stamp(pg.Bytes(), 1, 5)
				pg.Unlock()
				r.flush()
				assert.EqualValues(t, 5, r.store.durableVersion(1))

				pg.Lock()
				assert.Zero(t, r.Stats().Dirty, "a later Lock marks nothing")
				pg.Unlock()
				pg.Release()
			})
		}
	}
}

func TestPageFromCreateLockedTakesTheLSNOfItsFirstChange(t *testing.T) {
	for _, cached := range []bool{false, true} {
		schedule(t, sized(4), func(t *testing.T, r *rig) {
			for k, lsn := range []uint64{10, 20, 0} {
				if cached {
					r.read(uint64(k))
				}
				pg, err := r.CreateLocked(t.Context(), uint64(k))
				require.NoError(t, err)
				if stamp(pg.Bytes(), uint64(k), 7); lsn > 0 {
					pg.MarkDirty(lsn)
				}
				pg.Unlock()
				pg.Release()
			}
			require.NoError(t, r.FlushBefore(t.Context(), 20))
			assert.Equal(t, map[uint64]uint64{0: 7, 2: 7}, r.store.durable, "the last was never marked")
		})
	}
}

func TestCheckpointPacesItsWrites(t *testing.T) {
	const pages, due = 1000, 800
	for name, c := range map[string]struct {
		latency, spread, took time.Duration
	}{
		"a fast store":   {0, 8 * time.Second, 8 * time.Second},
		"a slow store":   {100 * time.Millisecond, 8 * time.Second, 8 * time.Second},
		"when behind":    {time.Second, 8 * time.Second, due / defaultConcurrency * time.Second},
		"with no spread": {time.Second, 0, due / defaultConcurrency * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			slowly(t, Config[uint64]{}, c.latency, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
				for k := range uint64(pages) {
					pg, err := p.CreateLocked(t.Context(), k)
					require.NoError(t, err)
					pg.MarkDirty(k + 1)
					pg.Unlock()
					pg.Release()
				}
				half, start := make(chan int64, 1), time.Now()
				time.AfterFunc(c.took/2+time.Millisecond, func() { half <- p.Stats().Writes })
				require.NoError(t, p.Checkpoint(t.Context(), due+1, c.spread))
				assert.InEpsilon(t, c.took, time.Since(start), 0.05)
				assert.InEpsilon(t, due/2, <-half, 0.1)
				assert.EqualValues(t, due, p.Stats().Writes)
			})
		})
	}
}

func TestCheckpointThatSleepsHoldsNobodyUpAndCanBeEnded(t *testing.T) {
	for want, end := range map[error]func(*rig, *call){
		nil:              func(*rig, *call) { time.Sleep(time.Hour) },
		context.Canceled: func(_ *rig, checkpoint *call) { checkpoint.cancel() },
		ErrClosed:        func(r *rig, _ *call) { r.startClose().returns(nil) },
	} {
		schedule(t, sized(4), func(t *testing.T, r *rig) {
			for k := range uint64(4) {
				r.write(k, 10)
			}
			checkpoint := r.start(func(ctx context.Context) error { return r.Checkpoint(ctx, 11, time.Hour) }).waits()
			assert.Equal(t, 1, r.store.count(inWrite))
			r.write(1, 20)
			r.startWriteRange(1, 2).returns(nil)
			r.start(r.Flush).returns(nil)
			r.write(1, 30)
			r.read(9)
			end(r, checkpoint)
			checkpoint.returns(want)
			if want == nil {
				assert.Equal(t, 4, r.store.count(inWrite), "the others' writes have served it")
			}
		})
	}
}

func TestFlushBeforeSeesHowAWriteInFlightEnds(t *testing.T) {
	for want, outcome := range map[uint64]error{10: nil, 30: errInjected} {
		schedule(t, sized(1), func(t *testing.T, r *rig) {
			r.write(1, 10)
			write := r.stall(inWrite, 1)
			r.start(r.Flush)
			r.write(1, 30)
			checkpoint := r.start(func(ctx context.Context) error { return r.FlushBefore(ctx, 20) }).waits()
			write.resume(outcome)
			checkpoint.returns(nil)
			assert.Equal(t, want, r.store.durableVersion(1))
		})
	}
}

// The bubble would not end if a goroutine were left waiting for the lock.
func TestFlushThatTimesOutOnALockLeavesNothingBehind(t *testing.T) {
	schedule(t, Config[uint64]{Frames: 4}, func(t *testing.T, r *rig) {
		r.write(1, 10)
		pg := r.pin(1)
		pg.Lock()
		synctest.Wait()
		for range 100 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			assert.ErrorIs(t, r.Flush(ctx), context.DeadlineExceeded)
			cancel()
		}
		synctest.Wait()
		pg.Unlock()
		assert.True(t, pg.TryLock(), "nobody has queued")
		pg.Unlock()
		pg.Release()
	})
}

func TestWriterThatNeverRestsLetsAFlushBy(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		pg := r.pin(1)
		pg.Lock()
		flush := r.start(r.Flush).waits()
		pg.Unlock()
		pg.Lock()
		flush.returns(nil)
		pg.Unlock()
		pg.Release()
		assert.EqualValues(t, 10, r.store.durableVersion(1))
	})
}

// An exiting store ends the goroutine that writes one page.
type exiting struct {
	Store[uint64]
	exit func(k uint64)
}

func (s exiting) WritePage(ctx context.Context, k uint64, page []byte) error {
	s.exit(k)
	return s.Store.WritePage(ctx, k, page)
}

func TestPanicInAFlushWorkerReachesTheCaller(t *testing.T) {
	schedule(t, Config[uint64]{Frames: 128}, func(t *testing.T, r *rig) {
		keys := keysFrom(0, 40)
		for _, k := range keys {
			r.write(k, 10)
		}
		r.config.Store = exiting{r.store, func(k uint64) {
			time.Sleep(time.Millisecond) // so that every worker has a page
			if k%2 == 1 {
				panic("in the store")
			}
		}}
		assert.PanicsWithValue(t, "in the store", r.flush)
		r.config.Store = exiting{r.store, func(uint64) { runtime.Goexit() }}
		r.start(func(ctx context.Context) error {
			assert.Error(t, r.Flush(ctx))
			return nil
		})
		r.config.Store = r.store
		r.flush()
		assert.False(t, slices.ContainsFunc(keys, func(k uint64) bool { return r.store.durableVersion(k) != 10 }))
	})
}

func TestCheckpointDoesNotSleepForPagesThatOthersHaveWritten(t *testing.T) {
	const pages = 100
	schedule(t, sized(pages), func(t *testing.T, r *rig) {
		for k := range uint64(pages) {
			r.write(k, 1)
		}
		checkpoint := r.start(func(ctx context.Context) error { return r.Checkpoint(ctx, 2, pages*time.Minute) }).waits()
		require.NoError(t, r.Flush(t.Context()))
		time.Sleep(time.Minute)
		checkpoint.returns(nil)
	})
}

func TestCheckpointThatIsCancelledSaysSoOnce(t *testing.T) {
	r := newRig(t, sized(1))
	r.write(1, 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, context.Canceled, r.Checkpoint(ctx, 2, time.Hour))
}
