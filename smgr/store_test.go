package smgr_test

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/chained"
	"github.com/bufmap/bufmap/mapping/linear"
	"github.com/bufmap/bufmap/smgr"
)

func TestLayout(t *testing.T) {
	r := newRig(t, smgr.Config{})
	for fork := range uint32(4) {
		r.write(mapping.Tag{RelFile: rel(16384), Fork: fork, Block: 2 * fork}, 1)
	}
	r.write(mapping.Tag{RelFile: mapping.RelFile{Tablespace: smgr.GlobalTablespace, Relation: 1262}}, 1)
	r.write(mapping.Tag{RelFile: mapping.RelFile{Tablespace: 16400, Database: 5, Relation: math.MaxUint32}}, 1)
	r.write(mapping.Tag{}, 1)
	require.Equal(t, map[string]int64{
		"base/5/16384":                          pageSize,
		"base/5/16384_fsm":                      3 * pageSize,
		"base/5/16384_vm":                       segmentBytes,
		"base/5/16384_vm.1":                     pageSize,
		"base/5/16384_init":                     segmentBytes,
		"base/5/16384_init.1":                   3 * pageSize,
		"global/1262":                           pageSize,
		"pg_tblspc/16400/bufmap_1/5/4294967295": pageSize,
		"pg_tblspc/0/bufmap_1/0/0":              pageSize,
	}, r.files())

	require.NoError(t, r.handle(16384).Remove())
	require.Len(t, r.files(), 3)
	require.NoError(t, r.handle(16384).Remove(), "removal can be repeated")
}

func TestDefaultSegmentsHaveOneGiB(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the holes would take 4 GiB")
	}
	const gib, perSegment = 1 << 30, 131072
	dir := t.TempDir()
	s, err := smgr.Open(smgr.Config{Dir: dir})
	require.NoError(t, err)
	require.Equal(t, 8192, s.PageSize())
	page := make([]byte, 8192)
	page[8191] = 7
	last := tag(1, 4*perSegment+1) // beyond 32 bits of offset
	require.NoError(t, s.WritePage(t.Context(), last, page))
	require.NoError(t, s.CloseAll())

	for name, want := range map[string]int64{"1": gib, "1.3": gib, "1.4": 2 * 8192} {
		info, err := os.Stat(filepath.Join(dir, "base", "5", name))
		require.NoError(t, err)
		require.Equal(t, want, info.Size(), name)
	}
	clear(page)
	require.NoError(t, s.ReadPage(t.Context(), last, page))
	require.EqualValues(t, 7, page[8191])
	require.NoError(t, s.Close())
}

func TestNewPagesComeInAnyOrder(t *testing.T) {
	r := newRig(t, smgr.Config{})
	for _, block := range []uint32{9, 2, 12, 4, 3} {
		r.write(tag(1, block), byte(block))
	}
	want := []byte{0, 0, 2, 3, 4, 0, 0, 0, 0, 9, 0, 0, 12}
	require.Equal(t, want, r.contents(1))
	require.Equal(t, want, r.reopened().contents(1))
}

func TestExtendAndTruncate(t *testing.T) {
	r := newRig(t, smgr.Config{})
	h := r.handle(1)
	require.ErrorIs(t, h.Truncate(smgr.MainFork, 0), fs.ErrNotExist)
	extend := func(pages, wantFirst uint32) {
		first, err := h.Extend(smgr.MainFork, pages)
		require.NoError(t, err)
		require.Equal(t, wantFirst, first)
	}
	extend(0, 0)
	require.Equal(t, []byte{}, r.contents(1))
	r.fill(1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
	require.ErrorIs(t, h.Truncate(smgr.MainFork, 11), smgr.ErrPastEnd)

	require.NoError(t, h.Truncate(smgr.MainFork, 4))
	require.Equal(t, map[string]int64{"base/5/1": segmentBytes}, r.files())
	require.NoError(t, h.Truncate(smgr.MainFork, 3))
	extend(6, 3)
	require.Equal(t, []byte{1, 2, 3, 0, 0, 0, 0, 0, 0}, r.contents(1), "truncated pages do not return")

	_, err := h.Extend(smgr.MainFork, math.MaxUint32-8)
	require.ErrorContains(t, err, "at most 4294967295")
	require.NoError(t, h.Truncate(smgr.MainFork, 0))
	require.Equal(t, map[string]int64{"base/5/1": 0}, r.files())
}

func TestExtendWritesInChunks(t *testing.T) {
	r := newRig(t, smgr.Config{SegmentPages: 10_000})
	_, err := r.handle(1).Extend(smgr.MainFork, 12_345)
	require.NoError(t, err)
	require.Equal(t, map[string]int64{"base/5/1": 10_000 * pageSize, "base/5/1.1": 2345 * pageSize}, r.files())
}

func TestHandlesAreStable(t *testing.T) {
	r := newRig(t, smgr.Config{})
	first := r.handle(1)
	r.fill(1, 1, 2)
	for n := range uint32(3000) { // the table grows and shifts its entries
		if h := r.handle(2 + n); n%3 == 0 {
			require.NoError(t, h.Close())
		}
	}
	require.Same(t, first, r.handle(1))
	require.Zero(t, testing.AllocsPerRun(10, func() {
		h, _ := r.Relation(rel(1))
		_, _ = h.Size(smgr.MainFork)
	}))

	for i, reopen := range []func() error{r.CloseAll, first.Close} {
		require.NoError(t, reopen())
		r.write(tag(1, uint32(2+2*i)), 9)
		block, err := first.Extend(smgr.MainFork, 1)
		require.NoError(t, err)
		require.EqualValues(t, 3+2*i, block, "an old handle sees writes made through a new one")
	}
	require.NoError(t, first.Remove())
	require.Nil(t, r.contents(1))
	r.fill(1, 5)
	size, err := first.Size(smgr.MainFork)
	require.NoError(t, err)
	require.EqualValues(t, 1, size)
}

func TestPageIODoesNotAllocate(t *testing.T) {
	s, err := smgr.Open(smgr.Config{Dir: t.TempDir(), PageSize: pageSize})
	require.NoError(t, err)
	ctx, page := t.Context(), pageOf(1)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		require.NoError(t, s.WritePage(ctx, tag(1, 0), page))
		require.NoError(t, s.ReadPage(ctx, tag(1, 0), page))
	}))
	require.NoError(t, s.Close())
}

func TestAnyMapper(t *testing.T) {
	type key = mapping.RelFileBackend
	growing, err := chained.New(chained.Config[key]{Hash: hashfn.RelNode})
	require.NoError(t, err)
	r := newRig(t, smgr.Config{Mapper: growing})
	r.fill(1, 1)
	_, ok := growing.Lookup(key{RelFile: rel(1), Backend: -1})
	require.True(t, ok)
	_, err = smgr.Open(smgr.Config{Dir: t.TempDir(), Mapper: growing})
	require.ErrorContains(t, err, "has 1 entries; it must be empty")
	require.NoError(t, r.CloseAll())
	require.Zero(t, growing.Len())

	refusing, err := linear.New(linear.Config[key]{Capacity: 1})
	require.NoError(t, err)
	r = newRig(t, smgr.Config{Mapper: refusing})
	r.fill(1, 1)
	require.ErrorContains(t, r.WritePage(t.Context(), tag(2, 0), pageOf(2)), "full with 1 open relations")
	require.NoError(t, r.handle(1).Close())
	r.fill(2, 2)
}

func TestBadConfigs(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for message, c := range map[string]smgr.Config{
		"Dir is empty":                         {},
		"Dir is a file":                        {Dir: file},
		"missing":                              {Dir: filepath.Join(dir, "missing"), ReadOnly: true},
		"PageSize is -1; it must be from 1 to": {Dir: dir, PageSize: -1},
		"PageSize is 1073741824":               {Dir: dir, PageSize: 1 << 30},
		"SegmentPages is -2":                   {Dir: dir, SegmentPages: -2},
		"MaxOpenFiles is -3":                   {Dir: dir, MaxOpenFiles: -3},
	} {
		_, err := smgr.Open(c)
		require.ErrorContains(t, err, message)
	}
	require.Len(t, dirtest.Names(t, dir), 1, "a refused Open leaves nothing")
}

func TestBadPages(t *testing.T) {
	r := newRig(t, smgr.Config{})
	ctx, page := t.Context(), pageOf(1)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, transfer := range []func(context.Context, mapping.Tag, []byte) error{r.ReadPage, r.WritePage} {
		require.ErrorContains(t, transfer(ctx, tag(1, 0), page[1:]), "has 63 bytes, and the store's pages have 64")
		require.ErrorContains(t, transfer(ctx, tag(1, math.MaxUint32), page), "must be below 4294967295")
		require.ErrorContains(t, transfer(ctx, mapping.Tag{Fork: 4}, page), "fork 4 block 0: the fork must be from 0 to 3")
		global := mapping.Tag{RelFile: mapping.RelFile{Tablespace: smgr.GlobalTablespace, Database: 5}}
		require.ErrorContains(t, transfer(ctx, global, page), "the database is 5")
		require.ErrorIs(t, transfer(cancelled, tag(1, 0), page), context.Canceled)
	}
	require.ErrorContains(t, r.WritePage(ctx, tag(1, math.MaxUint32-1), page), "skip at most 1024 segments")
	_, err := r.handle(1).Size(4)
	require.ErrorContains(t, err, "the fork must be")

	err = r.ReadPage(ctx, tag(1, 0), page)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorIs(t, err, smgr.ErrPastEnd)
	require.NoError(t, r.handle(1).Remove())
	require.NoDirExists(t, filepath.Join(r.dir, "base"), "none of this creates anything")

	r.fill(1, 1, 2)
	require.EqualError(t, r.ReadPage(ctx, tag(1, 7), page),
		"smgr: reading 1663/5/1 fork 0 block 7: past the end of the fork, which has 2 pages")
}

// everyCall makes each kind of call that needs a working store.
func everyCall(r *rig, h *smgr.Relation) []error {
	_, relationErr := r.Relation(rel(1))
	_, sizeErr := h.Size(smgr.MainFork)
	return append(everyChange(r, h), relationErr, sizeErr, h.Close(),
		r.ReadPage(r.t.Context(), tag(1, 0), pageOf(0)), r.Sync(r.t.Context()))
}

func everyChange(r *rig, h *smgr.Relation) []error {
	_, extendErr := h.Extend(smgr.MainFork, 1)
	return []error{r.WritePage(r.t.Context(), tag(1, 0), pageOf(9)), extendErr, h.Truncate(smgr.MainFork, 0), h.Remove()}
}

func TestClosedStore(t *testing.T) {
	r := newRig(t, smgr.Config{})
	h := r.handle(1)
	r.fill(1, 1)
	require.NoError(t, r.Close())
	for i, err := range everyCall(r, h) {
		require.ErrorIs(t, err, smgr.ErrClosed, "call %d", i)
	}
	require.Equal(t, []byte{1}, r.reopened().contents(1))
}

func TestReadOnly(t *testing.T) {
	writer := newRig(t, smgr.Config{})
	writer.fill(1, 1)
	r := newRig(t, smgr.Config{Dir: writer.dir, ReadOnly: true})
	require.Equal(t, []byte{1}, r.contents(1))
	for i, err := range everyChange(r, r.handle(1)) {
		require.ErrorIs(t, err, smgr.ErrReadOnly, "call %d", i)
	}
	require.NoError(t, r.CloseAll())
	require.Equal(t, []string{"open base/5/1", "read base/5/1", "close base/5/1"}, r.taken())
}

func TestAReaderFollowsTheWriter(t *testing.T) {
	writer := newRig(t, smgr.Config{})
	// Each way of looking has its own reader, so that neither refreshes the other.
	sizer, reader := newRig(t, smgr.Config{Dir: writer.dir, ReadOnly: true}), newRig(t, smgr.Config{Dir: writer.dir, ReadOnly: true})
	for i, change := range []func(){
		func() {},
		func() { writer.fill(1, 1, 2) },
		func() { writer.fill(1, 1, 2, 3, 4, 5, 6) },
		func() { require.NoError(t, writer.handle(1).Truncate(smgr.MainFork, 3)) },
		func() { writer.fill(1, 1, 2, 3, 4, 5, 6) },
		func() { require.NoError(t, writer.handle(1).Remove()); writer.fill(1, 7, 8, 9, 10, 11, 12) },
		func() { require.NoError(t, writer.handle(1).Remove()) },
	} {
		change()
		want, page := writer.contents(1), pageOf(0)
		require.Equal(t, want, sizer.contents(1), "step %d", i)
		for block, fill := range want {
			require.NoError(t, reader.ReadPage(t.Context(), tag(1, uint32(block)), page), "step %d", i)
			require.Equal(t, pageOf(fill), page, "step %d", i)
		}
		require.ErrorIs(t, reader.ReadPage(t.Context(), tag(1, uint32(len(want))), page), smgr.ErrPastEnd, "step %d", i)
	}
}

func TestAReaderDoesNotTakeGrowthForDamage(t *testing.T) {
	writer := newRig(t, smgr.Config{})
	writer.fill(1, 1)
	table := newRig(t, smgr.Config{Dir: writer.dir, ReadOnly: true}).handle(1)
	done := async(func() (err error) {
		for segment := uint32(1); segment <= 12 && err == nil; segment++ {
			err = writer.WritePage(t.Context(), tag(1, segment*segmentPages), pageOf(1))
		}
		return err
	})
	for {
		_, err := table.Size(smgr.MainFork)
		require.NoError(t, err)
		select {
		case err := <-done:
			require.NoError(t, err)
			return
		default:
		}
	}
}

func TestARelativeDirSurvivesChdir(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	s, err := smgr.Open(smgr.Config{Dir: "data", PageSize: pageSize})
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, s.WritePage(t.Context(), tag(1, 0), pageOf(1)))
	require.NoError(t, s.Close())
	require.FileExists(t, filepath.Join(home, "data", "base", "5", "1"))
}

func TestTheLargestGeometryTakesAGap(t *testing.T) {
	const largestPage = 1 << 24
	s, err := smgr.OpenHooked(smgr.Config{Dir: t.TempDir(), PageSize: largestPage, SegmentPages: 1 << 30}, func(c disk.Call) error {
		if c.Op == disk.OpWrite && c.Len == largestPage {
			return errInjected // It got this far, and the disk is spared.
		}
		return nil
	})
	require.NoError(t, err)
	require.ErrorIs(t, s.WritePage(t.Context(), tag(1, 1), make([]byte, largestPage)), errInjected)
	require.NoError(t, s.Close())
}
