package pagefile_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/pagefile"
)

func TestRandomCallsEqualASlice(t *testing.T) {
	eachMode(t, func(r *rig) {
		rng, want := rand.New(rand.NewPCG(1, 0)), []byte{}
		for step := range 60 {
			switch n, count := rng.IntN(10), rng.IntN(4); {
			case n < 6:
				first, fills := rng.IntN(len(want)+3), bytes.Repeat([]byte{byte(1 + step)}, 1+count)
				want = append(want, make([]byte, max(first+len(fills)-len(want), 0))...)
				copy(want[first:], fills)
				r.write(uint64(first), fills...)
			case n < 8:
				first, err := r.Extend(uint64(count))
				require.NoError(r.t, err)
				require.EqualValues(r.t, len(want), first)
				want = append(want, make([]byte, count)...)
			case n < 9:
				want = want[:rng.IntN(len(want)+1)]
				require.NoError(r.t, r.Truncate(uint64(len(want))))
			default:
				r = r.reopened()
			}
			require.Equal(r.t, want, r.contents(), "step %d", step)
		}
	})
}

func TestALongRunTakesFewCallsAndIsNotChanged(t *testing.T) {
	fills := make([]byte, 600)
	for i := range fills {
		fills[i] = byte(i % 251)
	}
	eachMode(t, func(r *rig) {
		pages := run(fills...)
		require.LessOrEqual(r.t, len(r.calls(func() error { return r.WritePages(r.t.Context(), 0, pages) })), 4)
		require.Equal(r.t, run(fills...), pages)
		require.LessOrEqual(r.t, len(r.calls(func() error { return r.ReadPages(r.t.Context(), 0, pages) })), 3)
		require.Equal(r.t, fills, r.contents())
	})
}

func TestConcurrentGrowth(t *testing.T) {
	const workers, rounds = 6, 10
	eachMode(t, func(r *rig) {
		var wg sync.WaitGroup
		for range workers {
			wg.Go(func() {
				ctx, page := r.t.Context(), pageOf(0)
				for range rounds {
					n, err := r.Extend(1)
					assert.NoError(r.t, errors.Join(err, r.WritePage(ctx, n, pageOf(byte(n))), r.ReadPage(ctx, n, page)))
					assert.EqualValues(r.t, n, page[0])
				}
				assert.NoError(r.t, r.sync())
			})
		}
		wg.Wait()
		for w := range workers { // These overtake one another at the end of the file.
			wg.Go(func() {
				for n := workers*rounds + w; n < 2*workers*rounds; n += workers {
					assert.NoError(r.t, r.WritePage(r.t.Context(), uint64(n), pageOf(byte(n))))
				}
			})
		}
		wg.Wait()
		fills := r.contents()
		require.Len(r.t, fills, 2*workers*rounds)
		for n, fill := range fills {
			require.EqualValues(r.t, n, fill)
		}
	})
}

func TestPageIODoesNotAllocate(t *testing.T) {
	s, err := pagefile.Open(pagefile.Config{Path: filepath.Join(t.TempDir(), "new", "pages")})
	require.NoError(t, err)
	ctx, page := t.Context(), make([]byte, 8192)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		require.NoError(t, s.WritePage(ctx, 0, page))
		require.NoError(t, s.ReadPage(ctx, 0, page))
	}))
	require.NoError(t, s.Close())
}

func TestBadConfigs(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "pages")
	for message, c := range map[string]pagefile.Config{
		"Path is empty":                         {},
		"must name a regular file":              {Path: dir},
		"PageSize is -1; it must be from 1 to":  {Path: path, PageSize: -1},
		"with Checksums it must be more than 4": {Path: path, PageSize: 4, Checksums: true},
		"with Direct it must be a multiple":     {Path: path, PageSize: 1000, Direct: true},
	} {
		_, err := pagefile.Open(c)
		require.ErrorContains(t, err, message)
	}
	_, err := pagefile.Open(pagefile.Config{Path: path, ReadOnly: true})
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoFileExists(t, path)
}

func TestBadPages(t *testing.T) {
	r := newRig(t, pagefile.Config{})
	r.write(0, 1, 2)
	ctx := t.Context()
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, transfer := range []func(context.Context, uint64, [][]byte) error{r.ReadPages, r.WritePages} {
		require.NoError(t, transfer(ctx, 9, nil))
		require.ErrorContains(t, transfer(ctx, 0, append(run(3), nil)), "has 0 bytes, and the store's pages have 4096")
		require.ErrorIs(t, transfer(cancelled, 0, run(3)), context.Canceled)
	}
	for _, wild := range []uint64{1 << 52, math.MaxUint64} { // The offset of the first wraps round to 0.
		_, err := r.Extend(wild)
		require.ErrorContains(t, err, "at most")
		require.ErrorContains(t, r.WritePages(ctx, wild, run(3, 3)), "at most")
		require.ErrorIs(t, r.ReadPages(ctx, wild, run(3, 3)), pagefile.ErrPastEnd)
		require.ErrorIs(t, r.Truncate(wild), pagefile.ErrPastEnd)
	}
	err := r.ReadPages(ctx, 1, run(3, 3))
	require.ErrorContains(t, err, "reading 2 pages from page 1")
	require.ErrorContains(t, err, "past the end of the file, which has 2 pages")
	require.Equal(t, []byte{1, 2}, r.contents())
}

func (r *rig) everyChange() []error {
	_, err := r.Extend(1)
	return []error{err, r.WritePage(r.t.Context(), 0, pageOf(9)), r.Truncate(0)}
}

func (r *rig) everyCall() []error {
	_, err := r.Size()
	return slices.Concat(r.everyChange(), []error{err, r.ReadPage(r.t.Context(), 0, pageOf(0)), r.sync()})
}

func TestOneWriterAndAnyReaders(t *testing.T) {
	writer := newRig(t, pagefile.Config{})
	writer.write(0, 1)
	_, err := pagefile.Open(writer.config)
	require.ErrorIs(t, err, pagefile.ErrLocked)

	reader := newRig(t, pagefile.Config{Path: writer.config.Path, ReadOnly: true})
	for _, err := range reader.everyChange() {
		require.ErrorIs(t, err, pagefile.ErrReadOnly)
	}
	require.Equal(t, []byte{1}, reader.contents())
	require.Equal(t, []disk.Op{disk.OpClose}, reader.calls(reader.Close))

	require.Equal(t, []byte{1}, writer.reopened().contents())
	for _, err := range writer.everyCall() {
		require.ErrorIs(t, err, pagefile.ErrClosed)
	}
	require.Equal(t, []string{"pages", "pages.bufmap"}, dirtest.Names(t, filepath.Dir(writer.config.Path)))
}

func TestAReaderFollowsTheWriter(t *testing.T) {
	eachMode(t, func(writer *rig) {
		t, c := writer.t, writer.config
		c.ReadOnly = true
		// Each way of looking has its own reader, so that neither refreshes the other.
		sizer, reader := newRig(t, c), newRig(t, c)
		writer.write(0, 1, 2, 3)
		require.Equal(t, []byte{1, 2, 3}, sizer.contents())
		require.NoError(t, reader.ReadPage(t.Context(), 2, pageOf(0)))
		require.NoError(t, writer.Truncate(1))
		require.Equal(t, []byte{1}, sizer.contents())
		require.ErrorIs(t, reader.ReadPage(t.Context(), 2, pageOf(0)), pagefile.ErrPastEnd)
	})
}

func TestARunningServerIsLeftAlone(t *testing.T) {
	cluster := dirtest.NewCluster(t)
	cluster.Start()
	_, err := pagefile.Open(pagefile.Config{Path: filepath.Join(cluster.Dir, "base", "5", "16384")})
	require.ErrorIs(t, err, pagefile.ErrLocked)
	require.NoDirExists(t, filepath.Join(cluster.Dir, "base"))
}

func TestDotDotFollowsALink(t *testing.T) {
	parent, textual := dirtest.EnterLink(t)
	for name, path := range map[string]string{"a": "../a/pages", "b": textual + "/current/../b/pages"} {
		store, err := pagefile.Open(pagefile.Config{Path: path})
		require.NoError(t, err)
		require.NoError(t, store.Close())
		require.FileExists(t, filepath.Join(parent, name, "pages"))
		require.NoDirExists(t, filepath.Join(textual, name))
	}
}
