package arena

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// The system's pages straddle these, and a neighbour must keep its share of one.
func TestReleaseLeavesOtherPagesAlone(t *testing.T) {
	const pageSize = 3000
	for _, frames := range []int{1, 40, 2 * minMapped / pageSize} {
		a, err := New[int64](frames, frames, pageSize)
		require.NoError(t, err)
		assert.Zero(t, uintptr(unsafe.Pointer(&a.Page(0)[0]))%Alignment)
		full := bytes.Repeat([]byte{1}, pageSize)
		for i := range frames {
			copy(a.Page(mapping.Slot(i)), full)
		}
		from, to := frames/3, frames-frames/4
		a.Release(from, from)
		a.Release(from, to)
		a.Release(frames, frames)
		for i := range frames {
			if i < from || i >= to {
				require.Equal(t, full, a.Page(mapping.Slot(i)), "page %d of %d", i, frames)
			}
		}
		kept := a.Page(0)
		a.Close()
		a.Close()
		kept[0] = 7
		assert.EqualValues(t, 7, kept[0], "a slice that was kept can still be used")
	}
}

func TestGrowingKeepsWhatWasThere(t *testing.T) {
	const most, pageSize = 1 << 18, 24
	a, err := New[int64](1, most, pageSize)
	require.NoError(t, err)
	defer a.Close()
	beside, err := Make[int64](a.Arrays)
	require.NoError(t, err)
	for frames := 1; frames <= most; frames *= 4 {
		require.NoError(t, a.Grow(frames))
		last := frames - 1
		a.Headers[last], beside[last], a.Page(mapping.Slot(last))[pageSize-1] = 1, 2, 3
	}
	a.Release(1024, most)
	require.NoError(t, a.Grow(most))
	assert.EqualValues(t, 3, a.Page(1023)[pageSize-1])
	a.Close()
	for frames := 1; frames <= most; frames *= 4 {
		assert.EqualValues(t, 1, a.Headers[frames-1])
		assert.EqualValues(t, 2, beside[frames-1])
	}
}

func TestTheLastFewClosedAreKeptMapped(t *testing.T) {
	if !worthMapping(minMapped) {
		t.Skip("pages are on the heap here")
	}
	var kept [][]byte
	for range 3 * maxQuarantined {
		a, err := New[int64](1, 2, minMapped)
		require.NoError(t, err)
		kept = append(kept, a.Page(0))
		a.Close()
	}
	kept = kept[len(kept)-maxQuarantined:]
	for i, page := range kept {
		page[0] = byte(i)
	}
	for i, page := range kept {
		assert.Contains(t, []byte{0, byte(i)}, page[0])
	}
	assert.Len(t, closedPages.regions, maxQuarantined)
}
