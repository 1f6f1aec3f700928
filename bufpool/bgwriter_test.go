package bufpool

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBackgroundWriterSparesFetchesTheWrites(t *testing.T) {
	const size, pages = 256, 2560
	for _, c := range []Config[uint64]{sized(size), {Frames: size}} {
		eachPolicy(t, c, func(t *testing.T, r *rig) {
			for k := range uint64(pages) {
				if k%4 == 0 {
					r.write(k, 1)
				} else {
					r.read(k)
				}
				synctest.Wait()
			}
			stats := r.Stats()
			assert.EqualValues(t, pages/4, stats.Writes+stats.Dirty)
			assert.Less(t, stats.Dirty, int64(size/3))
			assert.Equal(t, map[bool]int64{true: stats.Writes}[c.NoBackgroundWriter], stats.EvictionWrites)
			assert.False(t, r.writeQueue.running, "it keeps no goroutine")
		})
	}
}

func TestLoneDirtyVictimIsWrittenWhenItComesRoundAgain(t *testing.T) {
	const size = 256
	eachPolicy(t, Config[uint64]{Frames: size}, func(t *testing.T, r *rig) {
		r.write(0, 1)
		for k := range uint64(40 * size) {
			r.read(1 + k)
			synctest.Wait()
		}
		stats := r.Stats()
		assert.Equal(t, []int64{1, 0, size}, []int64{stats.Writes, stats.EvictionWrites, stats.Cached})
	})
}

func TestBackgroundWriterLeavesHotPagesAlone(t *testing.T) {
	const size, hot = 512, 400
	schedule(t, Config[uint64]{Frames: size}, func(t *testing.T, r *rig) {
		random := rand.New(rand.NewPCG(1, 1))
		for i := range uint64(40 * size) {
			if r.write(random.Uint64N(hot), 1); i%4 == 0 {
				r.read(size + i)
				synctest.Wait()
			}
		}
		stats := r.Stats()
		assert.LessOrEqual(t, stats.Writes, stats.Misses-10*size-hot+size/16, "a write for each hot page that was evicted, and few more")
	})
}

func TestRule6VictimThatIsUsedAgainIsNotWritten(t *testing.T) {
	const size = 64 // Two victims start the writer.
	schedule(t, clocked(Config[uint64]{Frames: size}), func(t *testing.T, r *rig) {
		for k := range uint64(size) {
			if r.read(k); k == 0 || k == 2 {
				// These two are dirty, and no hotter than the rest.
				pg, err := r.ring(1).Get(t.Context(), k)
				require.NoError(t, err)
				change(&pg, k, 1)
				pg.Release()
			}
		}
		r.read(100)
		r.read(0)
		r.read(101)
		synctest.Wait()
		assert.Equal(t, []bool{true, false}, []bool{r.has(0), r.has(2)})
		assert.Equal(t, map[uint64]uint64{2: 1}, r.store.current)
	})
}

func TestBulkLoadIsWrittenInRuns(t *testing.T) {
	const size, pages = 1024, 8192
	for _, c := range []Config[uint64]{sized(size), clocked(sized(size)), {}, clocked(Config[uint64]{})} {
		for _, throughRing := range []bool{false, true} {
			slowly(t, inRuns(c), time.Millisecond, func(t *testing.T, p *Pool[uint64], store *slowStore) {
				create := p.Create
				if ring, _ := p.NewRing(0); throughRing {
					create = ring.Create
				}
				for k := range uint64(pages) {
					pg, err := create(t.Context(), k)
					require.NoError(t, err)
					pg.Release()
				}
				written := p.Stats().Writes
				assert.LessOrEqual(t, written, int64(pages))
				assert.Less(t, 8*len(store.made()), int(written))
			})
		}
	}
}

func TestBackgroundWriterUsesConcurrencyOnlyOnASlowStore(t *testing.T) {
	for latency, most := range map[time.Duration]int{time.Microsecond: 1, time.Millisecond: defaultConcurrency} {
		slowly(t, Config[uint64]{}, latency, func(t *testing.T, p *Pool[uint64], store *slowStore) {
			load := func(first uint64) (ownWrites int64) {
				store.most, ownWrites = 0, p.Stats().EvictionWrites
				for _, k := range keysFrom(first, 2*defaultFrames) {
					create(t, p, k, 1)
					time.Sleep(4 * time.Millisecond)
				}
				time.Sleep(time.Second)
				synctest.Wait()
				return p.Stats().EvictionWrites - ownWrites
			}
			load(0) // The first misses that evict find no frame in stock.
			assert.Zero(t, load(1<<20))
			assert.Equal(t, most, store.most)
		})
	}
}

func TestEvictionPutsOffPagesThatWouldForceTheLog(t *testing.T) {
	const size, changes = 1024, 8000
	// The second engine never flushes its log.
	for flushEvery, most := range map[uint64]int64{200: 0, changes: changes / (size / framesPerKept)} {
		var end, durable, forced atomic.Int64
		c := Config[uint64]{Frames: size, DurableLSN: func() uint64 { return uint64(durable.Load()) }}
		c.FlushLog = func(_ context.Context, lsn uint64) error {
			if int64(lsn) > durable.Load() {
				forced.Add(1)
				durable.Store(end.Load())
			}
			return nil
		}
		slowly(t, c, 0, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
			keys := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.01, 10, 6*size)
			for i := range uint64(changes) {
				require.NoError(t, touch(t.Context(), p, keys.Uint64()))
				create(t, p, keys.Uint64(), uint64(end.Add(1)))
				if synctest.Wait(); i%flushEvery == 0 {
					durable.Store(end.Load())
				}
			}
			assert.LessOrEqual(t, forced.Load(), most)
			assert.Greater(t, p.Stats().Writes, int64(size))
		})
	}
}

func TestBackgroundWriterReportsAFailureAndTriesAgainInItsTurn(t *testing.T) {
	const size = 16
	var mu sync.Mutex
	var told []uint64
	c := Config[uint64]{Frames: size, OnWriteError: func(k uint64, err error) {
		assert.ErrorIs(t, err, errInjected)
		mu.Lock()
		defer mu.Unlock()
		told = append(told, k)
	}}
	schedule(t, clocked(c), func(t *testing.T, r *rig) {
		lap := func(first uint64) {
			for _, k := range keysFrom(first, size) {
				r.read(k)
				synctest.Wait()
			}
		}
		r.write(1, 10)
		r.fail(inWrite, 1, errInjected)
		lap(100)
		assert.Equal(t, []uint64{1}, told)
		r.fail(inWrite, 1, nil)
		lap(200)
		assert.EqualValues(t, 10, r.store.version(1))
		assert.Zero(t, r.Stats().EvictionWrites)
	})
}

func TestMissesGoOnBesideAWriterThatHangs(t *testing.T) {
	const size = 64
	eachPolicy(t, Config[uint64]{Frames: size}, func(t *testing.T, r *rig) {
		r.write(0, 1)
		hung := r.stall(inWrite, 0)
		r.queueWrite(r.frameOf(0), true)
		r.policy.Forget(r.frameOf(0).Slot) // which makes it cold
		r.queueWrite(r.frameOf(0), true)
		synctest.Wait()
		for k := range uint64(10 * size) {
			r.write(1+k, 1)
		}
		assert.Greater(t, r.Stats().EvictionWrites, int64(8*size))
		hung.resume(nil)
	})
}

// A panic there would leave its frames queued for ever.
func TestReadingAheadDoesNotCallDurableLSN(t *testing.T) {
	const size = 256
	c := inRuns(clocked(Config[uint64]{Frames: size, DurableLSN: func() uint64 {
		assert.NotContains(t, string(debug.Stack()), "queueReads")
		return 0
	}}))
	schedule(t, c, func(t *testing.T, r *rig) {
		pg, err := r.ring(1).Get(t.Context(), 0)
		require.NoError(t, err)
		change(&pg, 0, 1)
		pg.Release()
		for k := range uint64(size - 1) {
			r.read(1 + k)
		}
		r.Prefetch(t.Context(), keysFrom(1000, 4)...)
	})
}

func TestDurableLSNNeedsFlushLog(t *testing.T) {
	_, err := New(Config[uint64]{Store: newRig(t, sized(1)).store, DurableLSN: func() uint64 { return 0 }})
	assert.ErrorContains(t, err, "DurableLSN is set without FlushLog")
}
