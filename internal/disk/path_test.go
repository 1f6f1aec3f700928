package disk_test

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
)

func holdsMarker(dir string) (bool, error) {
	_, err := os.Stat(dir + "/marker")
	return err == nil, err
}

func TestAPathLeadsWhereTheSystemLeadsIt(t *testing.T) {
	parent, textual := dirtest.EnterLink(t)
	require.NoError(t, os.Symlink("nowhere", "dangling"))
	require.NoError(t, os.WriteFile("file", nil, 0o600))
	for path, want := range map[string]string{
		"data/":                        parent + "/5/data",
		"../data":                      parent + "/data",
		"missing/../../data":           parent + "/data",
		"../../current/.//../a/b":      parent + "/a/b",
		textual + "/current/../data":   parent + "/data",
		textual + "/current/data":      textual + "/current/data",
		"/.." + textual + "/current/.": textual + "/current",
	} {
		got, err := disk.Locate(path, holdsMarker)
		require.NoError(t, err, path)
		assert.Equal(t, want, got, path)
	}
	for path, want := range map[string]error{"dangling/../data": fs.ErrNotExist, "file/../data": syscall.ENOTDIR} {
		_, err := disk.Locate(path, holdsMarker)
		assert.ErrorIs(t, err, want, path)
	}
}

func TestAStoreAtTheTextualPlaceIsFound(t *testing.T) {
	parent, textual := dirtest.EnterLink(t)
	require.NoError(t, os.Symlink("nowhere", "dangling"))
	require.NoError(t, os.MkdirAll("data/marker", 0o700))
	require.NoError(t, os.MkdirAll(textual+"/old/marker", 0o700))
	require.NoError(t, os.MkdirAll(textual+"/empty", 0o700))
	for path, want := range map[string]string{
		"data":             parent + "/5/data", // one store by two names
		"../old":           textual + "/old",
		"../empty":         parent + "/empty",
		"dangling/../data": textual + "/current/data",
	} {
		got, err := disk.Locate(path, holdsMarker)
		require.NoError(t, err, path)
		assert.Equal(t, want, got, path)
	}
	_, err := disk.Locate("../old", func(string) (bool, error) { return false, syscall.EMFILE })
	assert.ErrorIs(t, err, syscall.EMFILE, "a folder that could not be looked at is not empty")
}
