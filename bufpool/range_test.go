package bufpool

import (
	"context"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

func (r *rig) startWriteRange(first, last uint64) *call {
	return r.start(func(ctx context.Context) error { return r.WriteRange(ctx, first, last) })
}

func (r *rig) cached() []uint64 { return slices.Sorted(maps.Keys(maps.Collect(r.All()))) }

func TestWriteRangeIsNoBusinessOfOtherPages(t *testing.T) {
	schedule(t, inRuns(sized(16)), func(t *testing.T, r *rig) {
		r.fail(inSync, 0, errInjected)
		r.start(r.Flush).returns(ErrSyncFailed)
		for k := range uint64(10) {
			r.write(k, 10+k)
		}
		r.fail(inWrite, 2, errInjected)
		locked := r.pin(7)
		locked.Lock()
		slow := r.stall(inWrite, 8)
		other := r.startWriteRange(8, 9).waits()

		log := r.stall(inLog, 16)
		commit := r.startWriteRange(3, 6).waits()
		assert.Empty(t, r.store.current, "the log comes first")
		log.resume(nil)
		commit.returns(nil)
		assert.Equal(t, map[uint64]uint64{3: 13, 4: 14, 5: 15, 6: 16}, r.store.current)
		assert.Equal(t, []int{2, 1}, []int{r.store.count(inWriteRun), r.store.count(inSync)})

		r.startWriteRange(0, 2).returns(errInjected)
		again := r.startWriteRange(9, 9).waits() // for a write in flight
		slow.resume(nil)
		other.returns(nil)
		again.returns(nil)
		locked.Unlock()
		locked.Release()
	})
}

func TestDropRange(t *testing.T) {
	for name, last := range map[string]uint64{"by key": 6, "by frame": math.MaxUint64} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(8), func(t *testing.T, r *rig) {
				for k := range uint64(7) {
					r.write(k, 10)
				}
				write := r.stall(inWrite, 3)
				r.startWriteRange(3, 3)
				drop := r.start(func(ctx context.Context) error { return r.DropRange(ctx, 3, last) }).waits()
				assert.Equal(t, []uint64{0, 1, 2}, r.cached())
				write.resume(nil)
				drop.returns(nil)
				r.flush()
				assert.Len(t, r.store.durable, 4)
			})
		})
	}
}

func TestRangesFollowTheOrderOfTheKeysNumbers(t *testing.T) {
	type page struct {
		File  int8
		Block int16
	}
	all := []page{{-1, 5}, {0, math.MinInt16}, {0, -1}, {0, 0}, {0, 1024}, {0, math.MaxInt16}, {1, -7}}
	for first := range all {
		for last := first; last < len(all); last++ {
			p := newNullPool(t, Config[page]{Frames: 2000, PageSize: 8})
			for _, k := range all {
				pg, err := p.Create(t.Context(), k)
				require.NoError(t, err)
				pg.Release()
			}
			require.NoError(t, p.WriteRange(t.Context(), all[first], all[last]))
			pages := maps.Collect(p.All())
			require.NoError(t, p.DropRange(t.Context(), all[first], all[last]))
			for i, k := range all {
				outside := i < first || i > last
				assert.Equal(t, outside, pages[k].Dirty)
				assert.Equal(t, outside, p.TryView(k, func([]byte) {}))
			}
		}
	}
}

// A countingMapper counts lookups.
type countingMapper struct {
	mapping.Shared[uint64]
	lookups *int
}

func (m countingMapper) Lookup(k uint64) (mapping.Slot, bool) {
	*m.lookups++
	return m.Shared.Lookup(k)
}

func TestDropRangeCostsTheSmallerOfTheRangeAndThePool(t *testing.T) {
	r, lookups := newRig(t, sized(100)), 0
	r.mapper = countingMapper{r.mapper, &lookups}
	require.NoError(t, r.DropRange(t.Context(), 10, 19))
	require.NoError(t, r.DropRange(t.Context(), 0, 1<<40))
	assert.Equal(t, 10, lookups)
}

func TestBadRanges(t *testing.T) {
	r := newRig(t, sized(1))
	r.write(2, 20)
	const want = "bufpool: the range is reversed: its first key, 3, comes after its last, 1"
	assert.EqualError(t, r.WriteRange(t.Context(), 3, 1), want)
	assert.EqualError(t, r.DropRange(t.Context(), 3, 1), want)
	assert.EqualValues(t, 1, r.Stats().Dirty)
	require.NoError(t, r.Close())
	assert.ErrorIs(t, r.WriteRange(t.Context(), 1, 3), ErrClosed)
	assert.ErrorIs(t, r.DropRange(t.Context(), 1, 3), ErrClosed)
}

func TestAll(t *testing.T) {
	schedule(t, sized(8), func(t *testing.T, r *rig) {
		r.read(1)
		r.write(2, 20)
		pinned, resume := r.pin(3), r.startView(3+1)
		read := r.stall(inRead, 5)
		r.startGet(5, 0)
		assert.Equal(t, map[uint64]PageInfo{1: {}, 2: {Dirty: true}, 3: {Pins: 1}, 4: {Pins: 1}}, maps.Collect(r.All()))
		assert.EqualValues(t, 4, r.Stats().Cached)
		resume()
		read.resume(errInjected)

		for k := range r.All() {
			require.NoError(t, r.Drop(t.Context(), k), "the loop may call the pool")
			break
		}
		assert.ErrorIs(t, r.Close(), ErrLeakedPins)
		assert.Equal(t, []uint64{3}, r.cached())
		pinned.Release()
		require.NoError(t, r.Close())
		assert.Empty(t, r.cached())
		assert.Zero(t, r.Stats().Cached)
	})
}

func TestWriteRangeLeavesAPageThatHasTakenOneOfItsFrames(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.write(3, 30)
		first := r.stall(inWrite, 1)
		commit := r.startWriteRange(0, 9)
		r.startDrop(3).returns(nil)
		r.write(100, 1)
		first.resume(nil)
		commit.returns(nil)
		assert.Equal(t, map[uint64]uint64{1: 10}, r.store.current)
		assert.EqualValues(t, 1, r.Stats().Dirty)
	})
}
