package smgr_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/smgr"
)

// version1 is what testdata/format1 holds: each fork's pages, by their fill.
// Neither may ever change, since users have folders like it.
var version1 = map[mapping.Tag]string{
	{RelFile: rel(16384)}:                                                       "abcdefghij",
	{RelFile: rel(16384), Fork: smgr.FreeSpaceFork}:                             "k",
	{RelFile: rel(16384), Fork: smgr.VisibilityFork}:                            "l",
	{RelFile: rel(16384), Fork: smgr.InitFork}:                                  "",
	{RelFile: mapping.RelFile{Tablespace: 1664, Relation: 1262}}:                "mnop",
	{RelFile: mapping.RelFile{Tablespace: 16400, Database: 5, Relation: 16401}}: "qrstu",
}

func TestFormatVersion1Opens(t *testing.T) {
	s, err := smgr.Open(smgr.Config{Dir: filepath.Join("testdata", "format1"), ReadOnly: true})
	require.NoError(t, err)
	page := make([]byte, s.PageSize())
	for tag, fills := range version1 {
		r, err := s.Relation(tag.RelFile)
		require.NoError(t, err)
		size, err := r.Size(tag.Fork)
		require.NoError(t, err)
		require.EqualValues(t, len(fills), size, "%+v", tag)
		for ; tag.Block < size; tag.Block++ {
			require.NoError(t, s.ReadPage(t.Context(), tag, page))
			require.Equal(t, pageOf(fills[tag.Block]), page, "%+v", tag)
		}
	}
	require.NoError(t, s.Close())
}

func TestFormatVersion1TakesWrites(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format1"))))
	r := newRig(t, smgr.Config{Dir: dir})
	r.write(tag(16384, 12), 'z')
	require.Equal(t, "abcdefghij\x00\x00z", string(r.reopened().contents(16384)))
}

func TestAFolderKeepsItsGeometry(t *testing.T) {
	r := newRig(t, smgr.Config{})
	require.NoError(t, r.Close())
	dir := r.dir
	_, err := smgr.Open(smgr.Config{Dir: dir, PageSize: 8192})
	require.ErrorContains(t, err, "PageSize is 8192, but the folder was created with 64")
	_, err = smgr.Open(smgr.Config{Dir: dir, SegmentPages: 5})
	require.ErrorContains(t, err, "SegmentPages is 5, but the folder was created with 4")

	for text, message := range map[string]string{
		"":                          "damaged",
		"version 1\npage_size 64\n": "damaged",
		"version 1\npage_size 0\nsegment_pages 4\n": "damaged",
		"version 2\nanything else":                  "format version 2; this release reads version 1",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "bufmap_format"), []byte(text), 0o600))
		_, err = smgr.Open(smgr.Config{Dir: dir})
		require.ErrorContains(t, err, message)
	}
}

func TestAFormatFileSavedByAnEditor(t *testing.T) {
	r := newRig(t, smgr.Config{})
	r.fill(1, 1)
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "bufmap_format"), []byte("\ufeffversion 1\r\npage_size 64\r\nsegment_pages 4"), 0o600))
	require.Equal(t, []byte{1}, r.reopened().contents(1))
}

func TestAClusterStatesItsGeometry(t *testing.T) {
	r := newRig(t, smgr.Config{Dir: dirtest.NewCluster(t).Dir})
	r.fill(1, 1, 2, 3, 4, 5)
	control, err := binary.Append(make([]byte, 200), binary.NativeEndian, struct {
		FloatFormat           float64
		BlockSize, RelsegSize uint32
	}{1234567, pageSize, segmentPages})
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(r.dir, "global"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "global", "pg_control"), control, 0o600))

	s, err := smgr.Open(smgr.Config{Dir: r.dir, ReadOnly: true})
	require.NoError(t, err)
	page := pageOf(0)
	require.NoError(t, s.ReadPage(t.Context(), tag(1, 4), page))
	require.Equal(t, pageOf(5), page)
	require.NoError(t, s.Close())
}

func TestAFailedFirstOpenCanBeRepeated(t *testing.T) {
	c := smgr.Config{Dir: filepath.Join(t.TempDir(), "data")}
	for _, op := range []disk.Op{disk.OpMkdir, disk.OpCreate, disk.OpWrite, disk.OpSync, disk.OpRename} {
		_, err := smgr.OpenHooked(c, func(call disk.Call) error {
			if call.Op == op {
				return disk.Partial{N: 3, Err: disk.ErrNoSpace}
			}
			return nil
		})
		require.ErrorIs(t, err, smgr.ErrDiskFull, op)
	}
	require.Empty(t, newRig(t, c).files())
}

func TestAClusterWithoutItsControlFile(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "PG_VERSION"), []byte("15\n"), 0o600))
	r := newRig(t, smgr.Config{Dir: dir})
	r.fill(1, 1)
	_, err := r.Relation(mapping.RelFile{Tablespace: 16400})
	require.ErrorContains(t, err, "pg_control")
}
