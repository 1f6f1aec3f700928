package bufpool

import (
	"os"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bufmap/bufmap/internal/invariants"
)

// resident asks the kernel how many of the bytes have memory behind them.
func resident(t *testing.T, b []byte) int {
	pages := make([]byte, len(b)/os.Getpagesize())
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), uintptr(unsafe.Pointer(&pages[0])))
	require.Zero(t, errno)
	return len(slices.DeleteFunc(pages, func(page byte) bool { return page&1 == 0 })) * os.Getpagesize()
}

func TestMemoryIsTakenOnUseAndGivenBack(t *testing.T) {
	if invariants.Race {
		t.Skip("pages are on the heap here")
	}
	const mib, pageSize, perMiB, hugePage = 1 << 20, 1 << 16, 16, 2 << 20
	heap := liveHeap()
	p, err := New(Config[int]{Frames: 32 * perMiB, MaxFrames: 64 * perMiB, PageSize: pageSize, Store: nullStore[int]{}})
	require.NoError(t, err)
	all := unsafe.Slice(&p.table.Page(0)[0], 64*mib)
	fill := func(frames int) {
		for k := range frames {
			require.NoError(t, touch(t.Context(), p, k))
		}
	}
	committed := all[:32*mib] // qemu's mincore refuses addresses that are only reserved.
	assert.Zero(t, resident(t, committed))
	fill(8 * perMiB)
	assert.InDelta(t, 8*mib, resident(t, committed), hugePage)
	require.NoError(t, p.Resize(t.Context(), 64*perMiB))
	fill(64 * perMiB)
	assert.Equal(t, 64*mib, resident(t, all))
	assert.Less(t, liveHeap()-heap, int64(mib))
	require.NoError(t, p.Resize(t.Context(), 16*perMiB))
	assert.InDelta(t, 16*mib, resident(t, all), hugePage)

	leaked, err := p.Get(t.Context(), 3)
	require.NoError(t, err)
	kept := leaked.Bytes()
	kept[0] = 42
	require.ErrorIs(t, p.Close(), ErrLeakedPins)
	assert.InDelta(t, pageSize, resident(t, all), 2*hugePage)
	assert.EqualValues(t, 42, kept[0])
	leaked.Release()
	require.NoError(t, p.Close())
	assert.Zero(t, resident(t, all))
	assert.Zero(t, kept[0])
	kept[0]++ // This must not crash.
}
