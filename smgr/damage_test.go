package smgr_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/smgr"
)

func (r *rig) plant(name string, contents []byte) {
	r.t.Helper()
	require.NoError(r.t, os.MkdirAll(r.segmentPath(""), 0o700))
	require.NoError(r.t, os.WriteFile(r.segmentPath(name), contents, 0o600))
}

func TestMissingSegmentsAreReportedAndAllIsRemoved(t *testing.T) {
	for _, missing := range [][]string{{"1"}, {"1.1"}, {"1.1", "1.2"}, {"1", "1.2"}} {
		for _, reopen := range []bool{false, true} {
			r := newRig(t, smgr.Config{})
			r.write(tag(1, 3*segmentPages), 7)
			require.NoError(t, r.CloseAll())
			for _, name := range missing {
				require.NoError(t, os.Remove(r.segmentPath(name)))
			}
			if reopen {
				r = r.reopened()
			}
			before, h := r.files(), r.handle(1)
			_, sizeErr := h.Size(smgr.MainFork)
			_, extendErr := h.Extend(smgr.MainFork, 1)
			for _, err := range []error{
				sizeErr, extendErr, h.Truncate(smgr.MainFork, 0),
				r.ReadPage(t.Context(), tag(1, 0), pageOf(0)), r.WritePage(t.Context(), tag(1, 4), pageOf(0)),
			} {
				require.ErrorContains(t, err, "damaged")
				require.ErrorContains(t, err, r.segmentPath(missing[0])+" is missing")
			}
			require.Equal(t, before, r.files())
			require.NoError(t, h.Remove())
			require.Empty(t, r.files())
		}
	}
}

func TestAStrayThatComesLaterIsSeenAfterClose(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1)
	require.NoError(t, r.handle(1).Close())
	r.plant("1.5", pageOf(7))
	require.ErrorContains(t, r.ReadPage(t.Context(), tag(1, 0), pageOf(0)), "1.5 holds data")
}

func TestFilesThatAreNoDamage(t *testing.T) {
	r := newRig(t, smgr.Config{SegmentPages: 1000})
	others := map[string]int64{}
	for _, name := range []string{"1.bak", "1.02", "1.+2", "1.", "01.2", "1.20260101", "1_x.2", "1.short.", "t3_1.2"} {
		r.plant(name, pageOf(7))
		others["base/5/"+name] = pageSize
	}
	r.plant("1.2", nil)
	r.plant("1.4", nil)
	r.write(tag(1, 2000), 1) // takes over an empty stray
	require.NoError(t, r.handle(1).Remove())
	require.Equal(t, others, r.files())
}

func TestAFolderIsNotListedForEachRelation(t *testing.T) {
	const relations = 1000
	r := newRig(t, smgr.Config{})
	for n := range relations {
		r.plant(fmt.Sprint(n), nil)
	}
	for n := range uint32(2 * relations) {
		require.Empty(t, r.contents(n))
	}
	require.Equal(t, 1, r.handle(0).Listings())
	require.NoError(t, r.CloseAll())
	for n := range uint32(relations) {
		require.Empty(t, r.contents(n))
		require.NoError(t, r.handle(n).Close())
	}
	require.LessOrEqual(t, r.handle(0).Listings(), 35, "whatever the number of relations")
}

// cut returns a store whose relation 1 ends ten bytes into block 2.
func cut(t *testing.T, fill byte) *rig {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2, fill)
	require.NoError(t, os.Truncate(r.segmentPath("1"), 2*pageSize+10))
	return r.reopened()
}

func TestAWriteBeyondACutHidesNothing(t *testing.T) {
	for _, block := range []uint32{3, 9} {
		r := cut(t, 3)
		r.write(tag(1, block), 4)
		requireInOrder(t, r.taken(), "create base/5/1.short.2", "syncdir base/5", "write base/5/1"+map[uint32]string{9: ".2"}[block])
		for range 2 {
			require.ErrorIs(t, r.ReadPage(t.Context(), tag(1, 2), pageOf(0)), smgr.ErrShortFile)
			err := r.ReadPages(t.Context(), tag(1, 1), run(0, 0, 0))
			require.ErrorIs(t, err, smgr.ErrShortFile)
			require.ErrorContains(t, err, "inside block 2")
			r.read(1, 1)
			r.read(1, block)
			r = r.reopened()
		}
		file, err := os.ReadFile(r.segmentPath("1"))
		require.NoError(t, err)
		require.Equal(t, pageOf(3)[:10], file[2*pageSize:][:10])

		r.write(tag(1, 2), 5)
		requireInOrder(t, r.taken(), "write base/5/1", "sync base/5/1", "remove base/5/1.short.2")
		want := append([]byte{1, 2, 5}, make([]byte, block-2)...)
		want[block] = 4
		require.Equal(t, want, r.reopened().contents(1))
	}
}

func TestACutThatAReadHasFoundIsNotHidden(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1, 2, 3, 4)
	require.NoError(t, os.Truncate(r.segmentPath("1"), pageSize+10))
	for range 2 {
		require.ErrorIs(t, r.ReadPage(t.Context(), tag(1, 1), pageOf(0)), smgr.ErrShortFile)
		r.write(tag(1, 3), 5)
	}
}

func TestAReplayGetsPastACut(t *testing.T) {
	extend := func(r *rig, pages uint32) {
		first, err := r.handle(1).Extend(smgr.MainFork, pages)
		require.NoError(r.t, err)
		require.EqualValues(r.t, 2, first)
	}
	for name, c := range map[string]struct {
		fill   byte
		replay func(*rig)
		want   []byte
	}{
		"in order": {3, func(r *rig) { r.fill(1, 1, 2, 5, 6) }, []byte{1, 2, 5, 6}},
		"by a run": {3, func(r *rig) {
			require.NoError(r.t, r.WritePages(r.t.Context(), tag(1, 1), run(4, 5, 6, 7)))
		}, []byte{1, 4, 5, 6, 7}},
		"by Extend":                   {3, func(r *rig) { extend(r, 3) }, []byte{1, 2, 0, 0, 0}},
		"after an interrupted Extend": {0, func(r *rig) { r.write(tag(1, 3), 4) }, []byte{1, 2, 0, 4}},
		"by Truncate": {3, func(r *rig) {
			r.write(tag(1, 3), 4)
			require.NoError(r.t, r.handle(1).Truncate(smgr.MainFork, 2))
			r.write(tag(1, 3), 5)
		}, []byte{1, 2, 0, 5}},
		"by Remove": {3, func(r *rig) {
			r.write(tag(1, 3), 4)
			require.NoError(r.t, r.handle(1).Remove())
		}, nil},
		"after a crash that left a marker beyond the end": {3, func(r *rig) {
			r.plant("1.short.4", nil)
			extend(r, 1)
			r.write(tag(1, 5), 6)
		}, []byte{1, 2, 0, 0, 0, 6}},
	} {
		t.Run(name, func(t *testing.T) {
			r := cut(t, c.fill)
			c.replay(r)
			require.Equal(t, c.want, r.reopened().contents(1))
			for name := range r.files() {
				require.NotContains(t, name, "short")
			}
		})
	}
}

func TestACutOutlastsCallsThatWriteNoPage(t *testing.T) {
	r := cut(t, 3)
	_, err := r.handle(1).Extend(smgr.MainFork, 0)
	require.NoError(t, err)
	for _, op := range []disk.Op{disk.OpCreate, disk.OpWrite} {
		r.failOnce(op, disk.ErrNoSpace)
		require.ErrorIs(t, r.WritePage(t.Context(), tag(1, 9), pageOf(4)), smgr.ErrDiskFull)
		require.EqualValues(t, 2*pageSize+10, r.files()["base/5/1"])
		require.ErrorIs(t, r.ReadPage(t.Context(), tag(1, 2), pageOf(0)), smgr.ErrShortFile)
	}
}

func TestAClusterGetsNoMarker(t *testing.T) {
	r := cut(t, 3)
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "PG_VERSION"), []byte("15\n"), 0o600))
	r = r.reopened()
	before := r.files()
	require.ErrorIs(t, r.WritePage(t.Context(), tag(1, 3), pageOf(4)), smgr.ErrShortFile)
	require.Equal(t, before, r.files())
	r.fill(1, 1, 2, 3, 4)
}

func TestALostFormatFileIsNotGuessed(t *testing.T) {
	for _, file := range []mapping.RelFile{rel(1), {Tablespace: smgr.GlobalTablespace}, {Tablespace: 16400}} {
		r := newRig(t, smgr.Config{})
		r.write(mapping.Tag{RelFile: file, Block: segmentPages}, 7)
		require.NoError(t, r.Close())
		format := filepath.Join(r.dir, "bufmap_format")
		require.NoError(t, os.Remove(format))
		for _, c := range []smgr.Config{{}, {ReadOnly: true}, {SegmentPages: segmentPages}, {PageSize: pageSize}} {
			c.Dir = r.dir
			_, err := smgr.Open(c)
			require.ErrorContains(t, err, "restore that file, or set Config.PageSize and Config.SegmentPages")
			require.NoFileExists(t, format)
		}
		page := pageOf(0)
		require.NoError(t, newRig(t, smgr.Config{Dir: r.dir}).ReadPage(t.Context(), mapping.Tag{RelFile: file, Block: segmentPages}, page))
		require.Equal(t, pageOf(7), page)
		require.FileExists(t, format)
	}
}

func TestAFolderWithoutAFormatFileOpensIfNothingIsGuessed(t *testing.T) {
	for name, c := range map[string]smgr.Config{"notes.txt": {}, "1": {PageSize: pageSize}} {
		c.Dir = t.TempDir()
		(&rig{t: t, dir: c.Dir}).plant(name, pageOf(1))
		s, err := smgr.Open(c)
		require.NoError(t, err)
		require.NoError(t, s.Close())
	}
}

func TestRemoveCopesWithSegmentsThatWentWhileOpen(t *testing.T) {
	for _, missing := range []string{"1", "1.1", "1.3"} {
		r := newRig(t, smgr.Config{MaxOpenFiles: 1})
		r.write(tag(1, 3*segmentPages), 7)
		r.fill(2, 1) // takes the descriptor
		require.NoError(t, os.Remove(r.segmentPath(missing)))
		require.NoError(t, r.handle(1).Remove())
		require.Equal(t, map[string]int64{"base/5/2": pageSize}, r.files())
	}
}

func TestAFailedExtendLeavesACutPageAsItWas(t *testing.T) {
	r := cut(t, 3)
	r.failOnce(disk.OpWrite, disk.Partial{N: pageSize, Err: disk.ErrNoSpace})
	_, err := r.handle(1).Extend(smgr.MainFork, 2)
	require.ErrorIs(t, err, smgr.ErrDiskFull)
	r.write(tag(1, 3), 4)
	require.ErrorIs(t, r.ReadPage(t.Context(), tag(1, 2), pageOf(0)), smgr.ErrShortFile)
	file, err := os.ReadFile(r.segmentPath("1"))
	require.NoError(t, err)
	require.Equal(t, pageOf(3)[:10], file[2*pageSize:][:10])
}

func TestACutInAnOpenRelationIsNotHidden(t *testing.T) {
	write := func(block uint32) func(*rig) { return func(r *rig) { r.write(tag(1, block), 5) } }
	for name, change := range map[string]func(*rig){
		"an overwrite": write(2), "the next page": write(3), "another segment": write(9),
		"Extend": func(r *rig) {
			_, err := r.handle(1).Extend(smgr.MainFork, 2)
			require.ErrorIs(r.t, err, smgr.ErrShortFile)
		},
		"Truncate": func(r *rig) { require.ErrorIs(r.t, r.handle(1).Truncate(smgr.MainFork, 2), smgr.ErrShortFile) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, smgr.Config{})
			r.fill(1, 1, 2, 3)
			require.NoError(t, os.Truncate(r.segmentPath("1"), pageSize+10))
			change(r)
			require.ErrorIs(t, r.ReadPage(t.Context(), tag(1, 1), pageOf(0)), smgr.ErrShortFile)
		})
	}
}
