package bufpool

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadOutlastsItsCallersDeadlines(t *testing.T) {
	const deadline = 40 * time.Millisecond
	slowly(t, Config[uint64]{}, 50*time.Millisecond, func(t *testing.T, p *Pool[uint64], store *slowStore) {
		var callers sync.WaitGroup
		var served atomic.Int64
		for range 100 {
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), deadline)
				defer cancel()
				start := time.Now()
				if err := touch(ctx, p, 1); err == nil {
					served.Add(1)
				} else {
					assert.ErrorIs(t, err, context.DeadlineExceeded)
				}
				assert.LessOrEqual(t, time.Since(start), deadline)
			})
			time.Sleep(7 * time.Millisecond)
		}
		callers.Wait()
		assert.EqualValues(t, 92, served.Load(), "all but those whose time ran out before 90 ms")
		assert.Len(t, store.made(), 2)
	})
}

// handedOn returns two waiters for page 1, whose read was handed on and has stalled.
func handedOn(r *rig) (a, b *call) {
	r.stall(inRead, 1)
	first := r.startGet(1, 0)
	a, b = r.startGet(1, 0), r.startGet(1, 0)
	r.stall(inRead, 1)
	first.cancel()
	first.returns(context.Canceled)
	return a.waits(), b.waits()
}

func TestReadThatWasHandedOnEnds(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *rig, *call, *call){
		"when nobody waits": func(t *testing.T, r *rig, a, b *call) {
			a.cancel()
			b.cancel()
			a.returns(context.Canceled)
			b.returns(context.Canceled)
			assert.False(t, r.has(1))
		},
		"at Close": func(t *testing.T, r *rig, a, b *call) {
			assert.NoError(t, r.Close(), "fetches that are to be refused have leaked nothing")
			a.returns(ErrClosed)
			b.returns(ErrClosed)
			assert.NoError(t, r.Close())
		},
		"at a drop": func(_ *testing.T, r *rig, a, b *call) {
			r.startDrop(1).returns(nil)
			a.returns(ErrDropped)
			b.returns(ErrDropped)
		},
		"if it hangs": func(_ *testing.T, _ *rig, a, b *call) {
			time.Sleep(handOnTimeout)
			a.returns(nil)
			b.returns(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, Config[uint64]{Frames: 4}, func(t *testing.T, r *rig) {
				a, b := handedOn(r)
				end(t, r, a, b)
			})
		})
	}
}

func TestPanicInAReadThatWasHandedOnCountsAsAFailure(t *testing.T) {
	schedule(t, Config[uint64]{Frames: 4}, func(_ *testing.T, r *rig) {
		store := &panicky{Store: r.store}
		r.config.Store = store
		r.stall(inRead, 1)
		reader, waiter := r.startGet(1, 0), r.startGet(1, 0)
		store.at = inRead
		reader.cancel()
		waiter.returns(nil)
	})
}

func TestReadIsNotCutWhileAWaiterHasTime(t *testing.T) {
	slowly(t, Config[uint64]{}, handOnTimeout*3/2, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
		short, cancelShort := context.WithTimeout(t.Context(), time.Second)
		defer cancelShort()
		long, cancelLong := context.WithTimeout(t.Context(), 2*handOnTimeout)
		defer cancelLong()
		go func() { assert.Error(t, touch(short, p, 1)) }()
		synctest.Wait()
		assert.NoError(t, touch(long, p, 1))
	})
}

type callerKey struct{}

// A watchful store checks that a read has its caller's own context.
type watchful struct {
	nullStore[uint64]
	read func(context.Context)
}

func (s watchful) ReadPage(ctx context.Context, _ uint64, _ []byte) error {
	s.read(ctx)
	return nil
}

func TestCommonMissReadsWithTheCallersContext(t *testing.T) {
	ctx, reads := context.WithValue(t.Context(), callerKey{}, 1), 0
	p, err := New(Config[uint64]{Store: watchful{read: func(got context.Context) {
		assert.Same(t, ctx, got)
		reads++
	}}})
	require.NoError(t, err)
	require.NoError(t, touch(ctx, p, 1))
	assert.Equal(t, 1, reads)
	assert.NoError(t, p.Close())
}

func TestReadersWaitForFramesInTurn(t *testing.T) {
	const readers, size = 500, 8
	for _, policy := range []Policy{Adaptive, Clock} {
		c := Config[uint64]{Frames: size, WaitForFrame: true, Policy: policy}
		slowly(t, c, time.Millisecond, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
			start := time.Now()
			var group sync.WaitGroup
			for k := range uint64(readers) {
				group.Go(func() {
					for again := range uint64(2) {
						assert.NoError(t, p.View(t.Context(), again*readers+k, func([]byte) error {
							turn := time.Duration(again*readers+k) / size
							assert.InDelta(t, turn, time.Since(start)/(2*time.Millisecond), 1, "reader %d", k)
							time.Sleep(time.Millisecond)
							return nil
						}))
					}
				})
				synctest.Wait()
			}
			group.Wait()
			assert.Less(t, p.Stats().Swept, int64(2*readers*20*size), "only the first in line searches")
		})
	}
}

func TestFetchLeavesTheLineWhenItsPageArrives(t *testing.T) {
	c := sized(1)
	c.WaitForFrame = true
	schedule(t, c, func(_ *testing.T, r *rig) {
		held, read := r.pin(1), r.stall(inRead, 3)
		var kept Page[uint64]
		first := r.start(func(ctx context.Context) (err error) {
			kept, err = r.Get(ctx, 3)
			return err
		})
		other, same := r.startGet(4, 0), r.startGet(3, 0)
		held.Release()
		read.resume(nil)
		first.returns(nil)
		same.returns(nil)
		other.waits()
		kept.Release()
		other.returns(nil)
	})
}

func TestThoseInLineWriteAtOnce(t *testing.T) {
	const size = 16
	c := sized(size)
	c.WaitForFrame = true
	slowly(t, c, time.Millisecond, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
		var held []Page[uint64]
		for k := range uint64(size) {
			pg, err := p.Create(t.Context(), k)
			require.NoError(t, err)
			held = append(held, pg.Move())
		}
		var group sync.WaitGroup
		for k := range uint64(size) {
			group.Go(func() { assert.NoError(t, touch(t.Context(), p, size+k)) })
		}
		synctest.Wait()
		start := time.Now()
		for i := range held {
			held[i].Release()
		}
		group.Wait()
		assert.LessOrEqual(t, time.Since(start), 4*time.Millisecond, "a write and a read, or twice that if a frame slipped away")
	})
}

func TestWaitForAFrameEnds(t *testing.T) {
	for name, c := range map[string]Config[uint64]{"pool": sized(1), "bank": inBanks(t, 4, 1, 1)} {
		c.WaitForFrame = true
		t.Run(name, func(t *testing.T) {
			schedule(t, c, func(_ *testing.T, r *rig) {
				resume := r.startView(1)
				first, second, third := r.startGet(2, 0).waits(), r.startGet(3, 0).waits(), r.startGet(4, 0).waits()
				first.cancel()
				first.returns(context.Canceled)
				resume()
				second.returns(nil)
				third.returns(nil)

				held := r.pin(1)
				first, second = r.startGet(2, 0).waits(), r.startGet(3, 0).waits()
				r.startClose().returns(ErrLeakedPins)
				first.returns(ErrClosed)
				second.returns(ErrClosed)
				held.Release()
			})
		})
	}
}

func TestReadThatIsSlowerThanTheTimeoutGetsDone(t *testing.T) {
	slowly(t, Config[uint64]{}, 3*handOnTimeout, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
		var callers sync.WaitGroup
		var served atomic.Bool
		for range 200 {
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				if touch(ctx, p, 1) == nil {
					served.Store(true)
				}
			})
			time.Sleep(410 * time.Millisecond)
		}
		callers.Wait()
		assert.True(t, served.Load())
	})
}

func TestLoneCallersReadIsNotHandedToThoseWhoWantItsFrame(t *testing.T) {
	c := Config[uint64]{Frames: 1, WaitForFrame: true}
	slowly(t, c, 500*time.Millisecond, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		go func() { assert.ErrorIs(t, touch(ctx, p, 1), context.DeadlineExceeded) }()
		synctest.Wait()
		assert.NoError(t, touch(t.Context(), p, 2))
		assert.Equal(t, 510*time.Millisecond, time.Since(start))
	})
}
