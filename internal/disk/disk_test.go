package disk_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

func TestMkdirAllSyncsEachNameFromTheTopDown(t *testing.T) {
	root := t.TempDir()
	a, b := filepath.Join(root, "a"), filepath.Join(root, "a", "b")
	var calls []disk.Call
	d := disk.FS{Hook: func(c disk.Call) error { calls = append(calls, c); return nil }}

	require.NoError(t, d.MkdirAll(b))
	require.DirExists(t, b)
	require.Equal(t, []disk.Call{
		{Op: disk.OpSyncDir, Path: filepath.Dir(root)},
		{Op: disk.OpMkdir, Path: a},
		{Op: disk.OpSyncDir, Path: root},
		{Op: disk.OpMkdir, Path: b},
		{Op: disk.OpSyncDir, Path: a},
	}, calls)

	calls = nil
	require.NoError(t, d.MkdirAll(b))
	require.Equal(t, []disk.Call{{Op: disk.OpSyncDir, Path: a}}, calls, "its maker may have died before syncing")
}

func TestBadFolders(t *testing.T) {
	var d disk.FS
	file := filepath.Join(t.TempDir(), "file")
	require.ErrorIs(t, d.SyncDir(file), fs.ErrNotExist)
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.ErrorContains(t, d.MkdirAll(file), file)
	require.Error(t, d.MkdirAll(filepath.Join(file, "below")))
}

func TestHookFailsCalls(t *testing.T) {
	var fault error
	d := disk.FS{Hook: func(disk.Call) error { return fault }}
	path := filepath.Join(t.TempDir(), "file")
	f, err := d.OpenFile(path, os.O_RDWR|os.O_CREATE)
	require.NoError(t, err)

	fault = disk.Partial{N: 3, Err: disk.ErrNoSpace}
	n, err := f.WriteAt([]byte("abcdef"), 0)
	require.Equal(t, 3, n)
	require.True(t, disk.IsFull(err))
	require.ErrorContains(t, err, path)

	fault = errors.New("injected")
	require.False(t, disk.IsFull(fault))
	_, openErr := d.OpenFile(path, os.O_RDONLY)
	_, writeErr := f.WriteAt([]byte("uvwxyz"), 0)
	_, readErr := f.ReadAt(make([]byte, 1), 0)
	for _, err := range []error{openErr, writeErr, readErr, f.Sync(), f.Truncate(0), d.Remove(path), d.Rename(path, path+"2")} {
		require.ErrorIs(t, err, fault)
	}

	require.True(t, disk.IsSyncFailure(f.Sync()))
	require.True(t, disk.IsSyncFailure(d.MkdirAll(path+"3")))
	require.False(t, disk.IsSyncFailure(writeErr))

	fault = nil
	buf := make([]byte, 6)
	n, err = f.ReadAt(buf, 0)
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, "abc", string(buf[:n]), "a failed call changes nothing")
	require.NoError(t, f.Close())
}

func TestReadAtWithoutAHook(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte("abc"), 0o600))
	f, err := disk.FS{}.OpenFile(path, os.O_RDONLY)
	require.NoError(t, err)
	p := make([]byte, 2)
	for offset, want := range []string{"ab", "bc", "c", ""} {
		n, err := f.ReadAt(p, int64(offset))
		require.Equal(t, want, string(p[:n]))
		require.Equal(t, n < len(p), errors.Is(err, io.EOF))
	}
	require.NoError(t, f.Close())
	_, err = f.ReadAt(p, 0)
	require.ErrorContains(t, err, "read "+path)
}

func TestAFolderThatCannotBeSyncedIsNoFailure(t *testing.T) {
	for fault, final := range map[error]bool{syscall.EBADF: false, syscall.EINVAL: false, syscall.EIO: true} {
		d := disk.FS{Hook: func(c disk.Call) error {
			if c.Op == disk.OpSync || c.Op == disk.OpSyncDir {
				return fault
			}
			return nil
		}}
		require.Equal(t, final, d.SyncDir(t.TempDir()) != nil, fault)
		require.ErrorIs(t, create(t, d).Sync(), fault, "a file is another matter")
	}
}

func TestAFileThatIsBeingReadCanBeRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	f, err := disk.FS{}.OpenFile(path, os.O_RDONLY)
	require.NoError(t, err)
	require.NoError(t, disk.FS{}.Remove(path))
	require.ErrorIs(t, disk.FS{}.Remove(path), fs.ErrNotExist)
	require.NoError(t, os.WriteFile(path, nil, 0o600), "its name is free at once")
	require.NoError(t, f.Close())
}
