package slrucore

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/lwlock"
)

func TestVictimIsTheLeastRecentlyUsed(t *testing.T) {
	r := seeded(t, oneBank(3), 0, 1, 2, 3)
	for _, page := range []int64{0, 1, 2, 0, 3, 0, 2, 3} {
		assert.Equal(t, page+1, r.get(page))
	}
	assert.Equal(t, Stats{Hits: 4, Reads: 4}, r.Stats())
	r.get(1)
	assert.Equal(t, Stats{Hits: 4, Reads: 5}, r.Stats())
}

func TestLatestPageIsNeverEvicted(t *testing.T) {
	for name, makeLatest := range map[string]func(*rig){
		"Zero":      func(r *rig) { r.create(0, 1) },
		"SetLatest": func(r *rig) { r.SetLatest(0); r.get(0) },
	} {
		t.Run(name, func(t *testing.T) {
			r := seeded(t, oneBank(2), 0, 1, 2, 3)
			makeLatest(r)
			for page := range int64(3) {
				r.get(page + 1)
			}
			before := r.Stats().Reads
			assert.EqualValues(t, 1, r.get(0))
			assert.Equal(t, before, r.Stats().Reads)
		})
	}
}

func TestOnlyAChangeOfNewestPageTicks(t *testing.T) {
	traffic := func(c Config) Traffic {
		c.Buffers = 32
		r := seeded(t, c, 0, 1)
		for range 5 {
			r.get(0)
			r.get(1)
		}
		return r.Traffic()
	}
	assert.Equal(t, Traffic{HottestLock: 5, Ticks: 2, HottestClock: 1}, traffic(Config{}))
	assert.Equal(t, Traffic{HottestLock: 5, Ticks: 10, HottestClock: 10}, traffic(Config{OneClock: true}))
	assert.Equal(t, Traffic{HottestLock: 10, Ticks: 2, HottestClock: 1}, traffic(Config{Locks: 1}))
}

func TestBanksWriteNoCommonCacheLine(t *testing.T) {
	for _, bankSize := range []int{2, 3, 16, 17} {
		r := newRig(t, Config{Buffers: 5 * bankSize, BankSize: bankSize})
		owners := map[uintptr]int{}
		claim := func(bank int, at unsafe.Pointer, size uintptr) {
			for line := uintptr(at) / lwlock.CacheLine; line <= (uintptr(at)+size-1)/lwlock.CacheLine; line++ {
				if owner, taken := owners[line]; taken {
					assert.Equal(t, owner, bank, "banks of %d", bankSize)
				}
				owners[line] = bank
			}
		}
		for i := range r.banks {
			b := &r.banks[i]
			claim(i, unsafe.Pointer(b), unsafe.Offsetof(b.ownClock)+unsafe.Sizeof(b.ownClock))
			claim(i, unsafe.Pointer(b.latch), unsafe.Sizeof(latch{})-unsafe.Sizeof(gap{}))
			claim(i, unsafe.Pointer(&b.slots[0]), uintptr(bankSize)*unsafe.Sizeof(slot{}))
		}
	}
}

func TestHitTakesOnlyASharedLock(t *testing.T) {
	r := seeded(t, oneBank(2), 0, 1)
	r.get(0)
	r.get(1)
	require.NoError(t, r.View(0, func([]byte) {
		l := r.bankOf(0).latch
		require.True(t, l.TryRLock())
		l.RUnlock()
		assert.False(t, l.TryLock())
	}))
}

func TestPanicLeavesNoLockHeld(t *testing.T) {
	boom := func([]byte) { panic("boom") }
	r := seeded(t, oneBank(2), 0, 1)
	r.precedes = func(int64, int64) bool { panic("boom") }
	for _, call := range []func() error{
		func() error { return r.View(0, boom) }, // a miss
		func() error { return r.View(0, boom) }, // a hit
		func() error { return r.Update(1, func(p []byte) { stamp(p, 9); boom(p) }) },
		func() error { return r.Truncate(1) },
	} {
		assert.PanicsWithValue(t, "boom", func() { _ = call() })
		require.True(t, r.latches[0].TryLock())
		r.latches[0].Unlock()
	}
	assert.Nil(t, r.fence.Load())
	require.NoError(t, r.Flush())
	assert.EqualValues(t, 9, r.onDisk(1), "the file must match what the cache serves")
}

func TestCursorKeepsOneLatch(t *testing.T) {
	r := seeded(t, Config{Buffers: 64, Locks: 2}, 0, 1, 2)
	cursor, other := r.Cursor(), r.Cursor()
	for _, page := range []int64{0, 2, 1} {
		require.NoError(t, cursor.Update(page, func(p []byte) { stamp(p, 7) }))
		assert.False(t, other.TryLock(page))
		assert.True(t, other.TryLock(page+1))
		other.Release()
	}
	cursor.Release()
	for page := range int64(3) {
		assert.EqualValues(t, 7, r.get(page))
	}
}

func TestReadsInFlight(t *testing.T) {
	bubble(t, "are shared, and hold no lock", func(t *testing.T) {
		r := seeded(t, oneBank(4), 0, 1)
		release := r.stall(disk.OpRead)
		first, second := r.startView(0), r.startView(0)
		r.set(1, 5)
		second.blocked()
		release(nil)
		require.NoError(t, first.err())
		require.NoError(t, second.err())
		assert.Len(t, r.taken(disk.OpRead), 2, "one for each page")
	})
	bubble(t, "pass to a waiter if they fail", func(t *testing.T) {
		r := seeded(t, oneBank(2), 0)
		release := r.stall(disk.OpRead)
		first, second := r.startView(0), r.startView(0)
		release(disk.Partial{N: 100, Err: errInjected})
		require.ErrorIs(t, first.err(), errInjected)
		require.NoError(t, second.err())
		assert.EqualValues(t, 1, r.get(0))
	})
	bubble(t, "do not land on a page zeroed meanwhile", func(t *testing.T) {
		r := seeded(t, oneBank(2), 0)
		release := r.stall(disk.OpRead)
		r.startView(0)
		zero := r.startZero(0)
		release(nil)
		require.NoError(t, zero.err())
		assert.Zero(t, r.get(0))
	})
	bubble(t, "make a miss wait when no other slot may go", func(t *testing.T) {
		r := seeded(t, oneBank(2), 0, 1)
		r.create(2, 3)
		release := r.stall(disk.OpRead)
		r.startView(0)
		miss := r.startView(1)
		miss.blocked()
		release(nil)
		require.NoError(t, miss.err())
		assert.Zero(t, r.Stats().Writes, "the latest page stayed")
	})
	bubble(t, "end before Close does", func(t *testing.T) {
		r := seeded(t, oneBank(2), 0)
		release := r.stall(disk.OpRead)
		update := start(t, func() error { return r.Update(0, func(p []byte) { stamp(p, 8) }) })
		waiter := r.startView(0)
		closing := start(t, r.Close)
		closing.blocked()
		release(nil)
		require.NoError(t, update.err())
		require.ErrorIs(t, waiter.err(), disk.ErrClosed)
		require.NoError(t, closing.err())
		assert.EqualValues(t, 8, r.onDisk(0))
	})
}
