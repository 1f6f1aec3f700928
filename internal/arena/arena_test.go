package arena

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// The system's pages straddle these, and a neighbour must keep its share of one.
func TestReleaseLeavesOtherPagesAlone(t *testing.T) {
	const pageSize = 3000
	for _, frames := range []int{1, 40, 2 * minMapped / pageSize} {
		a, err := New[int64](frames, pageSize)
		require.NoError(t, err)
		assert.Zero(t, lead(a.Page(0), Alignment))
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

func TestAddressesAreNotUsedUp(t *testing.T) {
	defer mappings.Store(mappings.Swap(maxMappings))
	a, err := New[int64](2, minMapped)
	require.NoError(t, err)
	assert.False(t, a.mapped)
	assert.Len(t, a.Page(1), minMapped)
}
