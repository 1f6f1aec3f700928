package bufpool

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPagesThatCannotBeWrittenStopNoOthers(t *testing.T) {
	const size = 256
	for _, bad := range []uint64{1, size / 16} {
		for _, c := range []Config[uint64]{sized(size), {Frames: size}} {
			t.Run(fmt.Sprintf("bad=%d/writer=%t", bad, !c.NoBackgroundWriter), func(t *testing.T) {
				eachPolicy(t, c, func(t *testing.T, r *rig) {
					for k := range bad {
						r.fail(inWrite, k, errInjected)
					}
					for k := range uint64(5 * size) {
						create(t, r.Pool, k, 1)
					}
					for k := range bad {
						assert.EqualValues(t, 1, r.read(k))
					}
				})
			})
		}
	}
}

func TestFullDiskIsTriedAFewTimesAFetchAndItsCureIsNoticed(t *testing.T) {
	const size = 64
	for name, c := range map[string]func() Config[uint64]{
		"pool": func() Config[uint64] { return sized(size) },
		"bank": func() Config[uint64] { return inBanks(t, 2*size, 1, size) },
	} {
		for _, policy := range []Policy{Adaptive, Clock} {
			c := c()
			c.Policy = policy
			t.Run(fmt.Sprint(name, policy), func(t *testing.T) {
				schedule(t, c, func(t *testing.T, r *rig) {
					for k := range uint64(size) {
						r.write(k, 1)
						r.fail(inWrite, k, errInjected)
					}
					for range 2 * size {
						before := r.store.count(inWrite)
						r.startGet(size, 0).returns(errInjected)
						assert.LessOrEqual(t, r.store.count(inWrite)-before, maxFailedWrites)
					}
					clear(r.faults)
					r.startGet(size, 0).returns(nil)
				})
			})
		}
	}
}

func TestFetchThatMeetsABadPageWaitsAsAnyOther(t *testing.T) {
	for _, waitForFrame := range []bool{false, true} {
		c := sized(2)
		c.WaitForFrame = waitForFrame
		eachPolicy(t, c, func(_ *testing.T, r *rig) {
			r.write(2, 20)
			write := r.stall(inWrite, 2)
			r.start(r.Flush)
			r.write(1, 10)
			r.fail(inWrite, 1, errInjected)
			get := r.startGet(3, 0).waits()
			write.resume(nil)
			get.returns(nil)

			held := r.pin(3)
			if get = r.startGet(4, 0); !waitForFrame {
				get.returns(errInjected)
			}
			held.Release()
			if waitForFrame {
				get.returns(nil)
				r.write(4, 40)
				r.fail(inWrite, 4, errInjected)
				r.startGet(5, 0).returns(errInjected)
			}
		})
	}
}

func TestBadPageCanBeDroppedAfterCloseFails(t *testing.T) {
	schedule(t, sized(4), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.write(2, 20)
		r.write(3, 30)
		r.fail(inWrite, 1, errInjected)
		r.fail(inWrite, 3, errInjected)
		assert.ErrorContains(t, r.Close(), "writing page 1")
		r.startDrop(1).returns(nil)
		assert.ErrorContains(t, r.Close(), "writing page 3")
		require.NoError(t, r.DropFunc(t.Context(), func(uint64) bool { return true }))
		require.NoError(t, r.Close())
		assert.Equal(t, map[uint64]uint64{2: 20}, r.store.durable)
	})
}

func TestOnWriteErrorGetsWhatNoCallerDoes(t *testing.T) {
	var told []uint64
	c := clocked(sized(2))
	c.OnWriteError = func(k uint64, err error) {
		assert.ErrorIs(t, err, errInjected)
		told = append(told, k)
	}
	schedule(t, c, func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.fail(inWrite, 1, errInjected)
		other := r.pin(2)
		r.start(r.Flush).returns(errInjected)
		r.startGet(3, 0).returns(errInjected)
		assert.Empty(t, told)

		other.Release()
		for k := uint64(10); len(told) == 0; k++ {
			r.read(k)
		}
		assert.Equal(t, []uint64{1}, told, "the fetch went on")
	})
}

func TestDeadlineDuringAnEvictionIsNoFailedWrite(t *testing.T) {
	c := sized(4)
	c.OnWriteError = func(uint64, error) { t.Error("OnWriteError was called") }
	slowly(t, c, time.Second, func(t *testing.T, p *Pool[uint64], store *slowStore) {
		for k := range uint64(4) {
			create(t, p, k, 1)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, touch(ctx, p, 9), context.DeadlineExceeded)
		assert.Len(t, store.made(), 1)
		stats := p.Stats()
		assert.Equal(t, []int64{0, 4}, []int64{stats.FailedWrites, stats.Dirty})
	})
}

func TestSyncThatLostNothingIsNotFinal(t *testing.T) {
	marked := fmt.Errorf("%w: %w", ErrNothingLost, errors.New("too many open files"))
	for err, final := range map[error]bool{
		marked:                                   false,
		fmt.Errorf("store: %w", marked):          false,
		errors.Join(marked, marked):              false,
		errors.Join(marked, errInjected):         true,
		errors.Join(errInjected, ErrNothingLost): true,
	} {
		schedule(t, sized(1), func(t *testing.T, r *rig) {
			r.fail(inSync, 0, err)
			r.start(r.Flush).returns(ErrNothingLost)
			r.fail(inSync, 0, nil)
			assert.Equal(t, final, errors.Is(r.Flush(t.Context()), ErrSyncFailed), "after %q", err)
		})
	}
}

func TestRule7CrowdWaitsThroughTwoFailures(t *testing.T) {
	for _, c := range []Config[uint64]{sized(2), {Frames: 2}} {
		schedule(t, c, func(t *testing.T, r *rig) {
			first := r.stall(inRead, 1)
			var crowd sync.WaitGroup
			for range 300 {
				crowd.Go(func() { assert.ErrorIs(t, touch(t.Context(), r.Pool, 1), errInjected) })
			}
			synctest.Wait()
			second := r.stall(inRead, 1)
			first.resume(errInjected)
			late := r.startGet(1, 0).waits()
			third := r.stall(inRead, 1)
			second.resume(errInjected)
			crowd.Wait()
			third.resume(nil)
			late.returns(nil)
			assert.Equal(t, 3, r.store.count(inRead))
		})
	}
}

// One file's writes hang until the caller's deadline.
func TestPageWhoseWriteWasInterruptedIsTheLastChoice(t *testing.T) {
	const size, hung = 100, 5
	eachPolicy(t, sized(size), func(t *testing.T, r *rig) {
		for k := range uint64(hung) {
			r.write(k, 1)
		}
		failed := 0
		for k := range uint64(20 * size) {
			for page := range uint64(hung) {
				r.stall(inWrite, page)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if touch(ctx, r.Pool, hung+k) != nil {
				failed++
			}
			cancel()
		}
		assert.LessOrEqual(t, failed, hung)
	})
}

func TestPagesThatFailedInAnOutageDoNotKeepThePool(t *testing.T) {
	const size = 64
	eachPolicy(t, sized(size), func(t *testing.T, r *rig) {
		for k := range uint64(size - 1) {
			r.write(k, 1)
			r.fail(inWrite, k, errInjected)
		}
		r.start(r.Flush).returns(errInjected)
		clear(r.faults)
		for k := range uint64(40 * size) {
			r.read(size + k)
		}
		assert.LessOrEqual(t, r.Stats().Dirty, int64(size/framesPerKept))
	})
}

func TestWaitForAFrameOutlivesAFailedWrite(t *testing.T) {
	for _, cure := range []string{"by itself", "by a drop"} {
		t.Run(cure, func(t *testing.T) {
			var pool *rig
			c := sized(2)
			c.WaitForFrame = true
			if cure == "by a drop" {
				c.OnWriteError = func(k uint64, _ error) { assert.NoError(t, pool.Drop(context.Background(), k)) }
			}
			schedule(t, c, func(_ *testing.T, r *rig) {
				pool = r
				defer r.pin(1).Release()
				r.write(2, 20)
				r.fail(inWrite, 2, errInjected)
				first := r.startGet(3, 0).waits()
				if cure == "by itself" {
					r.fail(inWrite, 2, nil)
				}
				later := r.startGet(4, 0)
				time.Sleep(time.Minute)
				later.returns(nil)
				first.returns(nil)
			})
		})
	}
}

func TestFetchDoesNotTryAFullDiskOnceForEachFrame(t *testing.T) {
	const size = 4096
	for name, c := range map[string]Config[uint64]{"pages": {Frames: size}, "runs": inRuns(Config[uint64]{Frames: size})} {
		t.Run(name, func(t *testing.T) {
			eachPolicy(t, c, func(t *testing.T, r *rig) {
				for k := range uint64(size) {
					r.write(k, 1)
				}
				r.before(func(context.Context, step, uint64) error {
					time.Sleep(time.Millisecond)
					return errInjected
				})
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				_, err := r.Get(ctx, size)
				assert.ErrorIs(t, err, errInjected)
				assert.Less(t, r.store.count(inWrite), size/4)
			})
		})
	}
}

func TestOneBadPageDoesNotHideAnotherThatCanBeWrittenAgain(t *testing.T) {
	eachPolicy(t, sized(8), func(t *testing.T, r *rig) {
		for k := range uint64(2) {
			r.write(k, 1)
			r.fail(inWrite, k, errInjected)
		}
		for k := range uint64(6) {
			defer r.pin(10 + k).Release()
		}
		require.ErrorIs(t, r.Flush(t.Context()), errInjected)
		r.fail(inWrite, 1, nil)
		var err error
		for range 100 {
			if err = r.View(t.Context(), 99, func([]byte) error { return nil }); err == nil {
				break
			}
		}
		assert.NoError(t, err, "every fetch tried page 0, and none page 1")
	})
}

// Each page whose write hangs may cost the others' readers one deadline, and no more.
func TestReadsGoOnBesideManyPagesWhoseWritesHang(t *testing.T) {
	const size, hung, reads = 256, 128, 5000
	test := func(t *testing.T, r *rig) {
		r.before(func(ctx context.Context, at step, _ uint64) error {
			if at == inWrite {
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		})
		for k := range uint64(hung) {
			r.write(k, 1)
		}
		failed, random := 0, rand.New(rand.NewPCG(1, 1))
		for range reads {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if r.View(ctx, size+random.Uint64N(2*size), func([]byte) error { return nil }) != nil {
				failed++
			}
			cancel()
			synctest.Wait()
		}
		assert.LessOrEqual(t, failed, hung)
	}
	eachPolicy(t, Config[uint64]{Frames: size}, test)
	eachPolicy(t, sized(size), test)
}
