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
		got, err := disk.Resolve(path)
		require.NoError(t, err, path)
		assert.Equal(t, want, got, path)
	}
	for path, want := range map[string]error{"dangling/../data": fs.ErrNotExist, "file/../data": syscall.ENOTDIR} {
		_, err := disk.Resolve(path)
		assert.ErrorIs(t, err, want, path)
	}
}
