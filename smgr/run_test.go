package smgr_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/mapping"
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
func TestAFlushCostsOneSyncForEachFile(t *testing.T) {
	t.Parallel()
	const blocks, writers = 10, 16
	files, c := 600, smgr.Config{SegmentPages: 100}
	if testing.Short() {
		files, c.MaxOpenFiles = 75, 64
	}
	r := newRig(t, c)
	pool, err := bufpool.New(bufpool.Config[mapping.Tag]{Frames: 2 * files * blocks, Store: r.Store, NoBackgroundWriter: true, Concurrency: writers})
	require.NoError(t, err)
	for i := range uint32(files * blocks) { // They are dirtied in turn, as partitions are.
		page, err := pool.Create(t.Context(), tag(i%uint32(files), i/uint32(files)))
		require.NoError(t, err)
		page.Release()
	}
	require.NoError(t, pool.Flush(t.Context()))
	require.NoError(t, pool.Close())
	syncs := slices.DeleteFunc(r.taken(), func(call string) bool { return !strings.HasPrefix(call, "sync ") })
	t.Logf("%d syncs of %d files", len(syncs), files)
	require.GreaterOrEqual(t, len(syncs), files)
	require.LessOrEqual(t, len(syncs), files+2*writers, "only a writer that falls far behind costs a second")
}
