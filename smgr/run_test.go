package smgr_test

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/smgr"
)

func run(fills ...byte) (pages [][]byte) {
	for _, fill := range fills {
		pages = append(pages, pageOf(fill))
	}
	return pages
}

func TestARunTakesOneCallForEachSegment(t *testing.T) {
	r := newRig(t, smgr.Config{})
	require.NoError(t, r.WritePages(t.Context(), tag(1, 2), run(1, 2, 3, 4, 5, 6, 7)))
	requireInOrder(t, r.taken(), "write base/5/1", "sync base/5/1", "write base/5/1.1", "sync base/5/1.1", "write base/5/1.2")

	require.NoError(t, r.WritePages(t.Context(), tag(1, 3), run(8, 9, 9)))
	pages := run(make([]byte, 8)...)
	require.NoError(t, r.ReadPages(t.Context(), tag(1, 1), pages))
	require.Equal(t, run(0, 1, 8, 9, 9, 5, 6, 7), pages)
	require.Equal(t, []string{"write base/5/1", "write base/5/1.1", "read base/5/1", "read base/5/1.1", "read base/5/1.2"}, r.taken())
}

func TestBadRuns(t *testing.T) {
	r := newRig(t, smgr.Config{})
	ctx := t.Context()
	require.NoError(t, r.WritePages(ctx, tag(1, 5), nil))
	require.NoError(t, r.ReadPages(ctx, tag(1, 5), nil))
	require.ErrorContains(t, r.WritePages(ctx, tag(1, 0), append(run(1), nil)), "has 0 bytes")
	require.ErrorContains(t, r.WritePages(ctx, tag(1, math.MaxUint32-1), run(1, 2)), "must be below 4294967295")
	require.Empty(t, r.files())
	r.fill(1, 1, 2)
	require.EqualError(t, r.ReadPages(ctx, tag(1, 1), run(0, 0)),
		"smgr: reading 1663/5/1 fork 0 blocks 1 to 2: past the end of the fork, which has 2 pages")
	require.ErrorContains(t, cut(t, 3).ReadPages(ctx, tag(1, 0), run(0, 0, 0)), "has 10 of the page's 64 bytes, at block 2")
}

func TestARunThatFailsPartWay(t *testing.T) {
	for _, segment := range []string{"1", "1.1", "1.2"} {
		r := newRig(t, smgr.Config{})
		r.fill(1, 1, 2, 3)
		require.NoError(t, r.Sync(t.Context()))
		r.setHook(func(c disk.Call) error {
			if c.Op == disk.OpWrite && c.Path == r.segmentPath(segment) {
				return disk.Partial{N: pageSize + 10, Err: disk.ErrNoSpace}
			}
			return nil
		})
		pages := run(4, 4, 4, 4, 4, 4, 4, 4)
		require.ErrorIs(t, r.WritePages(t.Context(), tag(1, 2), pages), smgr.ErrDiskFull)
		require.Equal(t, map[string]int64{"base/5/1": 3 * pageSize}, r.files())
		require.Equal(t, []byte{1, 2, 4}, r.contents(1))

		r.setHook(nil)
		require.NoError(t, r.WritePages(t.Context(), tag(1, 2), pages))
		require.Equal(t, []byte{1, 2, 4, 4, 4, 4, 4, 4, 4, 4}, r.reopened().contents(1))
	}
}

// There are more files than descriptors, so each is synced as it is closed. In key
// order it is not needed again.
func TestPagesInKeyOrderCostOneSyncForEachFile(t *testing.T) {
	t.Parallel()
	const blocks, writers = 10, 16
	files, c := 600, smgr.Config{SegmentPages: 100}
	if testing.Short() {
		files, c.MaxOpenFiles = 75, 64
	}
	r := newRig(t, c)
	var next atomic.Uint32
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for i := next.Add(1) - 1; int(i) < files*blocks; i = next.Add(1) - 1 {
				assert.NoError(t, r.WritePage(t.Context(), tag(i/blocks, i%blocks), pageOf(1)))
			}
		})
	}
	wg.Wait()
	require.NoError(t, r.Sync(t.Context()))
	syncs := slices.DeleteFunc(r.taken(), func(call string) bool { return !strings.HasPrefix(call, "sync ") })
	t.Logf("%d syncs of %d files", len(syncs), files)
	require.GreaterOrEqual(t, len(syncs), files)
	require.LessOrEqual(t, len(syncs), files+2*writers, "only a writer that falls far behind costs a second")
}
