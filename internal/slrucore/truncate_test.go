package slrucore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

// circle orders n pages in a ring.
func circle(n int64) func(a, b int64) bool {
	return func(a, b int64) bool {
		ahead := (b - a + n) % n
		return ahead > 0 && ahead < n/2
	}
}

func TestTruncateTakesWholeSegmentsOnly(t *testing.T) {
	r := seeded(t, Config{}, 0, 64, 70)
	r.set(0, 7)     // dirty, with a file
	r.create(32, 8) // dirty, with none
	r.set(64, 9)    // dirty, before the cutoff, in the cutoff's segment
	r.SetLatest(70)
	require.NoError(t, r.Truncate(70))
	assert.Equal(t, []string{"remove 0000", "syncdir"}, r.taken(disk.OpRemove, disk.OpWrite, disk.OpSyncDir))
	require.ErrorIs(t, r.peek(0), ErrNoPage)
	require.ErrorIs(t, r.peek(32), ErrNoPage)
	require.NoError(t, r.Close())
	assert.Equal(t, []string{"0002"}, r.names())
	assert.EqualValues(t, 9, r.onDisk(64))
}

func TestTruncateSparesPagesHalfACircleAhead(t *testing.T) {
	// From the cutoff 48, pages up to 559 are live. They share a segment with
	// pages 561 to 575, which seem old.
	r := seeded(t, Config{Precedes: circle(1024)}, 0, 47, 48, 544, 559, 600, 1023)
	r.set(544, 7)
	r.SetLatest(559)
	require.NoError(t, r.Truncate(48))
	assert.Equal(t, []string{"remove 0012", "remove 001F", "remove 0000"}, r.taken(disk.OpRemove), "oldest first")
	assert.Equal(t, []string{"0001", "0011"}, r.names())
	assert.EqualValues(t, 7, r.get(544))
	assert.EqualValues(t, 560, r.get(559))
}

func TestTruncateRefusesToPassTheLatestPage(t *testing.T) {
	r := seeded(t, Config{}, 0)
	r.create(40, 7)
	err := r.Truncate(41)
	require.ErrorIs(t, err, ErrCutsLatest)
	assert.ErrorContains(t, err, "the latest is 40 and the cutoff 41")
	assert.EqualValues(t, 1, r.get(0))
	require.NoError(t, r.Truncate(40))
}

func TestSegmentMadeAgainHasOnlyNewBytes(t *testing.T) {
	r := seeded(t, oneBank(2), 0, 1, 32, 33)
	r.set(0, 7)
	r.get(32)
	r.get(33) // segment 0 is now open, and has an unsynced write
	r.taken()
	require.NoError(t, r.Truncate(32))
	assert.Equal(t, []string{"sync 0000", "close 0000", "remove 0000"},
		r.taken(disk.OpClose, disk.OpSync, disk.OpRemove))
	r.create(1, 9)
	r.SetLatest(noPage)
	r.get(32)
	r.get(33)
	assert.EqualValues(t, 9, r.get(1))
	assert.Zero(t, r.get(0))
	assert.EqualValues(t, 9, r.onDisk(1))
}

func TestSegmentThatCannotBeRemovedStaysWhole(t *testing.T) {
	r := seeded(t, Config{}, 0, 32, 64)
	r.set(0, 7)
	r.set(32, 8)
	removals := 0
	r.setHook(func(c disk.Call) error {
		if c.Op == disk.OpRemove {
			if removals++; removals == 2 {
				return errInjected
			}
		}
		return nil
	})
	require.ErrorIs(t, r.Truncate(96), errInjected)
	require.NoError(t, r.Flush())
	assert.Equal(t, []string{"0001", "0002"}, r.names())
	assert.EqualValues(t, 8, r.onDisk(32))
	require.NoError(t, r.Truncate(96))
	assert.Empty(t, r.names())
}

func TestTruncateRacingWithIO(t *testing.T) {
	bubble(t, "a stalled read leaves no old page behind", func(t *testing.T) {
		r := seeded(t, Config{}, 0, 1)
		release := r.stall(disk.OpRead)
		view, truncate := r.startView(0), r.startTruncate(32)
		truncate.blocked()
		release(nil)
		require.NoError(t, view.err())
		require.NoError(t, truncate.err())
		require.ErrorIs(t, r.peek(0), ErrNoPage)
		r.create(1, 9)
		require.NoError(t, r.Flush())
		assert.Zero(t, r.get(0))
	})
	bubble(t, "a stalled write does not bring the file back", func(t *testing.T) {
		r := seeded(t, oneBank(2), 32, 33)
		r.create(0, 7)
		r.SetLatest(33)
		r.get(33)
		release := r.stall(disk.OpCreate)
		miss, truncate := r.startView(32), r.startTruncate(32)
		truncate.blocked()
		release(nil)
		require.NoError(t, miss.err())
		require.NoError(t, truncate.err())
		assert.Equal(t, []string{"0001"}, r.names())
	})
	bubble(t, "I/O of live pages is not held up", func(t *testing.T) {
		r := seeded(t, Config{}, 0, 32)
		release := r.stall(disk.OpRemove)
		r.startTruncate(32).blocked()
		r.set(32, 7)
		r.create(64, 8)
		release(nil)
		assert.EqualValues(t, 7, r.get(32))
	})
	bubble(t, "a doomed page is not read", func(t *testing.T) {
		r := seeded(t, Config{}, 0)
		release := r.stall(disk.OpRemove)
		r.startTruncate(32)
		miss := r.startView(0)
		miss.blocked()
		release(nil)
		require.ErrorIs(t, miss.err(), ErrNoPage)
	})
	bubble(t, "a doomed victim is not written", func(t *testing.T) {
		r := seeded(t, oneBank(2), 0, 32, 33)
		r.set(0, 7)
		r.get(32)
		release := r.stall(disk.OpRemove)
		r.startTruncate(32)
		miss := r.startView(33)
		release(nil)
		require.NoError(t, miss.err())
		assert.Empty(t, r.taken(disk.OpWrite))
	})
	bubble(t, "a doomed page that is zeroed meanwhile survives", func(t *testing.T) {
		r := seeded(t, Config{}, 0)
		r.get(0)
		release := r.stall(disk.OpRemove)
		r.startTruncate(32)
		zero := r.startZero(0)
		release(nil)
		require.NoError(t, zero.err())
		assert.Zero(t, r.get(0))
	})
}
