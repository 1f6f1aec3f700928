package bufpool

import (
	"errors"
	"math/bits"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/testutil/memtest"
)

const framesPerMiB = 1 << 20 / defaultPageSize

// aloneOffHeap is [memtest.Alone] for a test of mapped pages.
func aloneOffHeap(t *testing.T) bool {
	if invariants.Race || bits.UintSize == 32 || !untagged {
		t.Skip("this is for mapped pages, 64 bits and the default strategy")
	}
	return memtest.Alone(t)
}

func openAndClose(t *testing.T, times int, c Config[int]) {
	c.Store = nullStore[int]{}
	for i := range times {
		p, err := New(c)
		require.NoError(t, err, "pool %d", i)
		require.NoError(t, p.Close())
	}
}

func TestClosedPoolsGiveBackTheirAddresses(t *testing.T) {
	if aloneOffHeap(t) {
		debug.SetGCPercent(-1)
		before := memtest.StatusMiB(t, "VmSize")
		openAndClose(t, 50, Config[int]{Frames: 64, MaxFrames: 1 << 24, PageSize: 1 << 16})
		assert.Less(t, memtest.StatusMiB(t, "VmSize")-before, 1024)
	}
}

func TestAPoolThatFitsOnceFitsAgain(t *testing.T) {
	for name, confine := range map[string]func(*testing.T, uint64){"addresses": memtest.Confine, "data": memtest.ConfineData} {
		t.Run(name, func(t *testing.T) {
			if !aloneOffHeap(t) {
				return
			}
			confine(t, 2000<<20)
			for _, mib := range []int{32, 1100} {
				openAndClose(t, 10, Config[int]{Frames: mib, PageSize: 1 << 20})
			}
			_, err := New(Config[int]{Frames: 3000, PageSize: 1 << 20, Store: nullStore[int]{}})
			assert.ErrorContains(t, err, "a pool of 3000 Frames")
		})
	}
}

func TestResizeCountsThePoolsOwnMappingsOnce(t *testing.T) {
	for name, confine := range map[string]func(*testing.T, uint64){"addresses": memtest.Confine, "data": memtest.ConfineData} {
		t.Run(name, func(t *testing.T) {
			if !aloneOffHeap(t) {
				return
			}
			confine(t, 1000<<20)
			p, err := New(Config[int]{Frames: 600, MaxFrames: 700, PageSize: 1 << 20, Store: nullStore[int]{}})
			require.NoError(t, err)
			for _, mib := range []int{600, 700, 1, 700} {
				require.NoError(t, p.Resize(t.Context(), mib))
			}
		})
	}
}

func TestResizeBeyondADataLimitIsAnError(t *testing.T) {
	if aloneOffHeap(t) {
		memtest.ConfineData(t, 256<<20)
		p, err := New(Config[int]{Frames: 1, MaxFrames: 600, PageSize: 1 << 20, Store: nullStore[int]{}})
		require.NoError(t, err)
		assert.ErrorContains(t, p.Resize(t.Context(), 600), "RLIMIT_DATA")
		assert.NoError(t, p.Resize(t.Context(), 100))
	}
}

func TestMaxFramesBeyondTheAddressesIsAnError(t *testing.T) {
	if aloneOffHeap(t) {
		memtest.Confine(t, 256<<20)
		_, err := New(Config[int]{Frames: 1, MaxFrames: 512 * framesPerMiB, Store: nullStore[int]{}})
		assert.ErrorContains(t, err, "MaxFrames is 65536: the room for them needs 512 MiB")
		assert.ErrorContains(t, err, "RLIMIT_AS")
	}
}

func TestLockedMemoryFollowsFrames(t *testing.T) {
	if !aloneOffHeap(t) {
		return
	}
	if err := unix.Mlockall(unix.MCL_CURRENT | unix.MCL_FUTURE); err != nil {
		t.Skip("mlockall:", err)
	}
	const slack = 40 // MiB, for the heap and the stacks of new threads
	before := memtest.StatusMiB(t, "VmRSS")
	taken := func() int { return memtest.StatusMiB(t, "VmRSS") - before }
	p, err := New(Config[int]{Frames: framesPerMiB, MaxFrames: 1 << 24, Store: nullStore[int]{}})
	if errors.Is(err, unix.EAGAIN) {
		t.Skip("reserved addresses count against RLIMIT_MEMLOCK")
	}
	require.NoError(t, err)
	assert.Less(t, taken(), slack)
	require.NoError(t, p.Resize(t.Context(), 256*framesPerMiB))
	assert.InDelta(t, 256, taken(), slack)
	for k := range 300 * framesPerMiB {
		require.NoError(t, touch(t.Context(), p, k))
	}
	require.NoError(t, p.Close())
	assert.Less(t, taken(), slack)
	assert.ErrorIs(t, touch(t.Context(), p, 300*framesPerMiB-1), ErrClosed)
}
