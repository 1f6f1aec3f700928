package filecache

import (
	"fmt"
	"io/fs"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPagesAreSharedByNameAndSize(t *testing.T) {
	c := newCache(t, mib, kib)
	for _, step := range []struct {
		name       string
		seed, size int64
		calls      int
	}{
		{"a", 1, 5000, 1}, {"a", 1, 5000, 0}, {"b", 2, 5000, 1}, {"a", 3, 5001, 1},
		{"", 4, 5000, 1}, {"", 5, 5000, 1}, {"a", 1, 5000, 0},
	} {
		f := openSource(t, c, step.name, &source{seed: step.seed, size: step.size})
		f.check(0, int(step.size))
		assert.Len(t, f.take(), step.calls, "%+v", step)
		require.NoError(t, f.Close())
		require.NoError(t, f.Close())
		_, err := f.File.ReadAt(make([]byte, 1), 0)
		assert.ErrorIs(t, err, fs.ErrClosed)
	}
	assert.EqualValues(t, 15, c.pages.pool.Stats().Cached)
}

func TestFilesOfANameShareCallsAndOutliveEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache(t, mib, kib)
		a := openSource(t, c, "name", &source{size: mib, delay: time.Minute})
		b := openSource(t, c, "name", &source{size: mib, delay: roundTrip})
		a.Prefetch(0, kib)
		b.check(0, kib)
		assert.Empty(t, b.take())

		a.Prefetch(9*kib, kib)
		var reader sync.WaitGroup
		reader.Go(func() { assert.Equal(t, roundTrip, timed(func() { b.check(9*kib, kib) })) })
		synctest.Wait()
		assert.Zero(t, timed(func() { require.NoError(t, a.Close()) }))
		reader.Wait()
		assert.Len(t, b.take(), 1)
	})
}

func TestANameKeepsItsReadAheadAtClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := newCache(t, mib, kib), &source{size: mib}
		f := openSource(t, c, "name", s)
		f.scan(0, 20*kib, kib)
		synctest.Wait()
		require.NoError(t, f.Close())
		fetched := total(s.take())
		openSource(t, c, "name", s).check(0, int(fetched))
		synctest.Wait()
		for _, call := range s.take() { // The scan may go on, but fetches nothing again.
			assert.GreaterOrEqual(t, call.offset, fetched)
		}
	})
}

func TestNamesGoWithTheirPages(t *testing.T) {
	const frames, names = 128, 5000
	for _, allAtOnce := range []bool{false, true} {
		c := newCache(t, frames*16, 16)
		kept := openSource(t, c, "open", &source{size: 16})
		var files []subject
		for i := range int64(names) {
			hot := openSource(t, c, "hot", &source{size: 16})
			hot.check(0, 16)
			require.NoError(t, hot.Close())
			f := openSource(t, c, fmt.Sprint(i), &source{seed: i, size: i % 3 * 10})
			f.scan(0, f.size, 20)
			if files = append(files, f); !allAtOnce {
				require.NoError(t, f.Close())
				require.Less(t, len(c.objects.named), 2*frames)
			}
		}
		for _, f := range files {
			require.NoError(t, f.Close())
		}
		assert.Less(t, len(c.objects.named), 2*frames)
		assert.Same(t, kept.object, openSource(t, c, "open", kept.source).object)
		for _, f := range files {
			if f.size > 0 && f.isCached(0) {
				assert.Same(t, f.object, c.objects.named[f.object.id])
			}
		}
		assert.Less(t, c.Stats().SourceCalls, int64(names*2/3+50), "the hot name stays")
	}
}

// Such a scan's window shares a call with the pages of the read that begins it.
func TestAScanThatReopensItsFileKeepsToTheLongestCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const page = 64 * kib
		c, s := newCache(t, 128*mib, page), &source{size: 48 * mib, delay: roundTrip}
		for offset := int64(0); offset < s.size; offset += mib {
			f := openSource(t, c, "name", s)
			f.check(offset, mib)
			require.NoError(t, f.Close())
		}
		var longest int64
		for _, call := range s.take() {
			longest = max(longest, call.len)
		}
		assert.InDelta(t, maxCall, longest, 2*page)
	})
}
