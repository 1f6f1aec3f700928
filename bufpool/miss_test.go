package bufpool

import (
	"context"
	"math/rand/v2"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A textbookClock is the policy with nothing folded or put off.
type textbookClock struct {
	keys  []uint64
	usage map[uint64]int
	hand  int
	stats Stats
}

func (c *textbookClock) use(k uint64) {
	if usage, ok := c.usage[k]; ok {
		c.usage[k] = min(usage+1, 5)
		c.stats.Hits++
		return
	}
	c.stats.Misses++
	c.usage[k] = 1
	if len(c.keys) < cap(c.keys) {
		c.keys = append(c.keys, k)
		return
	}
	for {
		at := &c.keys[c.hand]
		c.hand = (c.hand + 1) % len(c.keys)
		c.stats.Swept++
		if c.usage[*at]--; c.usage[*at] < 0 {
			delete(c.usage, *at)
			*at = k
			c.stats.Evictions++
			return
		}
	}
}

func TestEvictionIsTheTextbookClock(t *testing.T) {
	const size = 20
	r := newRig(t, clocked(sized(size)))
	clock := textbookClock{keys: make([]uint64, 0, size), usage: map[uint64]int{}, stats: Stats{Frames: size, Cached: size}}
	keys := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 200)
	for range 5000 {
		k := keys.Uint64()
		r.read(k)
		clock.use(k)
	}
	assert.Equal(t, clock.stats, r.Stats())
}

// The miss takes the dropped page's frame off the freelist, and cannot claim it.
func TestEmptyFrameThatAViewStillHadIsUsedAgain(t *testing.T) {
	const size = 64
	for _, c := range []Config[uint64]{sized(size), {Frames: size}} {
		eachPolicy(t, c, func(t *testing.T, r *rig) {
			last := uint64(0)
			miss := func() { last++; r.read(last) }
			for range size {
				miss()
			}
			for range size / 4 {
				r.view(last)
				require.NoError(t, r.View(t.Context(), last, func([]byte) error {
					defer miss()
					return r.Drop(t.Context(), last)
				}))
			}
			for range 10 * size {
				miss()
			}
			assert.EqualValues(t, size, r.Stats().Cached)
		})
	}
}

func TestEvictionNeverWaitsForAPageLock(t *testing.T) {
	r := newRig(t, sized(1))
	r.write(1, 10)
	pg := r.pin(1) // as if it came just after the sweep had chosen the frame
	pg.Lock()
	r.tryWrite(t.Context(), r.pagesIn(pg.frame))
	assert.Zero(t, r.store.count(inWrite))
	pg.Unlock()
	pg.Release()
}

func TestEveryCandidatePinned(t *testing.T) {
	for name, c := range map[string]Config[uint64]{
		"pool":                 sized(3),
		"pool with the writer": {Frames: 3},
		"bank":                 inBanks(t, 8, 2, 3),
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, c, func(t *testing.T, r *rig) {
				defer r.pin(0).Release()
				defer r.pin(2).Release()
				last := r.pin(4)
				r.startGet(6, 0).returns(ErrAllPinned)
				r.startCreate(6, 0).returns(ErrAllPinned)
				assert.LessOrEqual(t, r.Stats().Swept, int64(8*r.table.Size()), "two nominations a fetch, of two laps each")
				r.startGet(0, 0).returns(nil)
				if name == "bank" {
					r.startGet(1, 0).returns(nil)
				}
				last.Release()
				r.startGet(6, 0).returns(nil)
			})
		})
	}
}

func TestFullBankKeepsItsHotPageAndForgetsItInTime(t *testing.T) {
	for policy, time := range map[Policy]uint64{Clock: 50, Adaptive: 2000} {
		c := inBanks(t, 8, 1, 4)
		c.Policy = policy
		r := newRig(t, c)
		for k := range uint64(50) {
			r.read(0)
			r.read(1 + k)
		}
		assert.EqualValues(t, 51, r.Stats().Misses)
		for k := range time {
			r.read(100 + k)
		}
		assert.False(t, r.has(0))
	}
}

// A scanner fetches pages, through a ring or not.
type scanner func(context.Context, uint64) (Page[uint64], error)

// hotSetAfterScan warms a hot set of half the pool, scans ten times the pool, and
// returns how many hot pages are left.
func hotSetAfterScan(r *rig, scan scanner, dirtying bool) (left int) {
	size := uint64(r.table.Size())
	for k := range size {
		r.read(k)
	}
	synctest.Wait()
	for k := range 3 * size / 2 {
		r.read(k % (size / 2))
	}
	for k := size; k < 11*size; k++ {
		pg, err := scan(r.t.Context(), k)
		require.NoError(r.t, err)
		if dirtying {
			change(&pg, k, k)
		}
		pg.Release()
	}
	for k := range size / 2 {
		if r.has(k) {
			left++
		}
	}
	return left
}

func TestRingSparesTheHotSet(t *testing.T) {
	const size = 64
	for name, config := range map[string]func() Config[uint64]{
		"alone":           func() Config[uint64] { return sized(size) },
		"with the writer": func() Config[uint64] { return Config[uint64]{Frames: size} },
		"in full banks":   func() Config[uint64] { return inBanks(t, size, 4, 16) },
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, clocked(config()), func(t *testing.T, r *rig) {
				assert.Zero(t, hotSetAfterScan(r, r.Get, false), "without a ring")
			})
			for _, under := range []func() Config[uint64]{config, func() Config[uint64] { return clocked(config()) }} {
				schedule(t, under(), func(t *testing.T, r *rig) {
					assert.Equal(t, size/2, hotSetAfterScan(r, r.ring(0).Get, false))
				})
				schedule(t, under(), func(t *testing.T, r *rig) {
					assert.Equal(t, size/2, hotSetAfterScan(r, r.ring(0).Create, true))
					r.flush()
					assert.Len(t, r.store.durable, 10*size)
				})
			}
		})
	}
}

func (r *rig) ring(frames int) *Ring[uint64] {
	ring, err := r.NewRing(frames)
	require.NoError(r.t, err)
	return ring
}

func TestPageThatOthersUseLeavesTheRing(t *testing.T) {
	r := newRig(t, sized(8))
	ring := r.ring(2)
	scan := func(k uint64) {
		pg, err := ring.Get(t.Context(), k)
		require.NoError(t, err)
		pg.Release()
	}
	scan(0)
	scan(1)
	r.read(0)
	scan(1) // The ring's own hit does not count as use.
	for k := range uint64(20) {
		scan(2 + k)
	}
	assert.True(t, r.has(0))
	assert.False(t, r.has(1))
	assert.Equal(t, 3, r.mapper.Len())
	assert.EqualValues(t, 2, r.Stats().Hits)

	_, err := r.NewRing(9)
	assert.EqualError(t, err, "bufpool: a ring's size is 9; it must be from 1 to 8, or 0 for the default")
}

func TestRingWaitsForTheWriteOfItsOwnFrame(t *testing.T) {
	schedule(t, sized(8), func(t *testing.T, r *rig) {
		ring := r.ring(1)
		load := func(k uint64) *call {
			return r.start(func(ctx context.Context) error {
				pg, err := ring.Create(ctx, k)
				if err == nil {
					pg.Release()
				}
				return err
			})
		}
		load(1).returns(nil)
		write := r.stall(inWrite, 1)
		r.start(r.Flush)
		next := load(2).waits()
		write.resume(nil)
		next.returns(nil)
		assert.Equal(t, 1, r.mapper.Len())
	})
}

func TestSearchEndsWithItsContext(t *testing.T) {
	const size = 1024
	schedule(t, clocked(sized(size)), func(t *testing.T, r *rig) {
		ring := r.ring(4)
		for k := range uint64(size - 4) {
			r.write(k, 1)
		}
		for k := range uint64(4) {
			pg, err := ring.Get(t.Context(), size+2*k)
			require.NoError(t, err)
			change(&pg, size+2*k, 2)
			pg.Release()
		}
		r.stall(inLog, 2)
		get := r.start(func(ctx context.Context) error { return ring.View(ctx, 2*size, func([]byte) error { return nil }) }).waits()
		before := r.writeBatches.Load()
		get.cancel()
		get.returns(context.Canceled)
		assert.Equal(t, before, r.writeBatches.Load(), "it went on to every other frame")
	})
}
