package pagefile_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/fdtest"
	"github.com/bufmap/bufmap/pagefile"
)

func TestDiskFull(t *testing.T) {
	eachMode(t, func(r *rig) {
		r.write(0, 1, 2)
		for _, call := range []func() error{
			func() error { return r.WritePage(r.t.Context(), 5, pageOf(3)) },
			func() error { return r.WritePages(r.t.Context(), 1, run(2, 3, 4)) },
			func() error { _, err := r.Extend(3); return err },
		} {
			for _, op := range []disk.Op{disk.OpTruncate, disk.OpWrite} {
				r.failOnce(op, disk.Partial{N: pageSize + 512, Err: disk.ErrNoSpace})
				err := call()
				require.ErrorIs(r.t, err, pagefile.ErrDiskFull)
				require.ErrorIs(r.t, err, disk.ErrNoSpace)
				require.Equal(r.t, []byte{1, 2}, r.contents())
			}
		}
		r.write(3, 5)
		require.Equal(r.t, []byte{1, 2, 0, 5}, r.reopened().contents())
	})
}

// Nothing works after the first bytes of a write, which is what a kill does.
func TestAnInterruptedWriteLeavesWholePages(t *testing.T) {
	r := newRig(t, pagefile.Config{Checksums: true})
	stopped := false
	r.hook = func(c disk.Call) error {
		if stopped = stopped || c.Op == disk.OpWrite; stopped {
			return disk.Partial{N: 100, Err: errInjected}
		}
		return nil
	}
	require.ErrorIs(t, r.WritePage(t.Context(), 1, pageOf(1)), errInjected)
	r.hook = nil
	for range 2 {
		require.ErrorIs(t, r.ReadPage(t.Context(), 1, pageOf(0)), pagefile.ErrChecksum)
		r = r.reopened()
	}
	r.write(2, 3)
	r.write(1, 2)
	require.Equal(t, []byte{0, 2, 3}, r.contents())
}

func TestAFileThatWasCutIsLeftAlone(t *testing.T) {
	r := newRig(t, pagefile.Config{})
	r.write(0, 1, 2, 3)
	require.NoError(t, os.Truncate(r.config.Path, pageSize+10))
	err := r.ReadPages(t.Context(), 0, run(0, 0))
	require.ErrorIs(t, err, pagefile.ErrShortFile)
	require.ErrorContains(t, err, "10 of the 4096 bytes of page 1")
	for _, err := range r.everyGrowth() {
		require.ErrorIs(t, err, pagefile.ErrShortFile)
	}
	require.NoError(t, r.Close())

	_, err = pagefile.Open(r.config)
	require.ErrorIs(t, err, pagefile.ErrShortFile)
	require.ErrorContains(t, err, "cutting the file to 4096 bytes")
	require.Len(t, r.file(), pageSize+10)
	require.NoError(t, os.Truncate(r.config.Path, pageSize))
	require.Equal(t, []byte{1}, r.reopened().contents())
}

func (r *rig) everyGrowth() []error {
	_, err := r.Extend(1)
	return []error{err, r.WritePage(r.t.Context(), 9, pageOf(9)), r.Truncate(2)}
}

func TestWhatIsSynced(t *testing.T) {
	r := newRig(t, pagefile.Config{})
	once := []disk.Op{disk.OpSync}
	require.Equal(t, once, r.calls(r.sync), "for what a killed process left")
	require.Empty(t, r.calls(r.sync))

	r.write(0, 1)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, r.Sync(cancelled), context.Canceled)
	r.hook = func(disk.Call) error {
		r.hook = nil
		r.write(0, 2)
		return nil
	}
	require.NoError(t, r.sync())
	require.Equal(t, once, r.calls(r.sync), "for the write during the last")

	require.Equal(t, []disk.Op{disk.OpTruncate, disk.OpSync}, r.calls(func() error { return r.Truncate(0) }))
	_, err := r.Extend(1)
	require.NoError(t, err)
	require.Equal(t, []disk.Op{disk.OpSync, disk.OpClose}, r.calls(r.Close))
}

func TestOpenSyncsTheName(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	c := pagefile.Config{Path: filepath.Join(folder, "pages")}
	for range 2 { // The first leaves the file, as a kill would, and neither keeps the lock.
		_, err := pagefile.OpenHooked(c, func(call disk.Call) error {
			if call.Op == disk.OpSyncDir && call.Path == filepath.Dir(c.Path) {
				return errInjected
			}
			return nil
		})
		require.ErrorIs(t, err, errInjected)
		require.FileExists(t, c.Path)
	}
}

func TestAFailedSyncIsFinal(t *testing.T) {
	for name, trigger := range map[string]func(*rig) error{
		"Sync":     (*rig).sync,
		"Truncate": func(r *rig) error { return r.Truncate(1) },
		"Close":    func(r *rig) error { return r.Close() },
	} {
		r := newRig(t, pagefile.Config{})
		r.write(0, 1, 2)
		r.failOnce(disk.OpSync, errInjected)
		for i, err := range append([]error{trigger(r)}, append(r.everyCall(), r.Close(), r.Close())...) {
			require.ErrorIs(t, err, pagefile.ErrSyncFailed, "%s, call %d", name, i)
			require.ErrorIs(t, err, errInjected, "%s, call %d", name, i)
			require.NotErrorIs(t, err, disk.ErrNothingLost, "%s, call %d", name, i)
		}
		newRig(t, r.config)
	}
}

func TestTwoDescriptorsToOpenAndNoMoreToWork(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "pages")
	restore := fdtest.Leave(t, 2)
	r := newRig(t, pagefile.Config{Path: path})
	restore()
	fdtest.Leave(t, 0)
	r.write(0, 1)
	require.NoError(t, r.sync())
}

func TestAWriteBeyondACutIsRefused(t *testing.T) {
	eachMode(t, func(r *rig) {
		t := r.t
		r.write(0, 1, 2, 3, 4)
		require.NoError(t, os.Truncate(r.config.Path, pageSize+512))
		require.ErrorIs(t, r.WritePage(t.Context(), 3, pageOf(5)), pagefile.ErrShortFile)
		require.ErrorIs(t, r.ReadPage(t.Context(), 1, pageOf(0)), pagefile.ErrShortFile)
		require.Len(t, r.file(), pageSize+512)
		r.write(0, 6)
		r.write(1, 7, 8) // Writes in order mend the file.
		r.write(3, 9)
		require.Equal(t, []byte{6, 7, 8, 9}, r.contents())
	})
}

func TestOpenSyncsTheNameBehindALink(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(filepath.Join(folder, "pages"), link); err != nil {
		t.Skip(err)
	}
	var synced []string
	s, err := pagefile.OpenHooked(pagefile.Config{Path: link}, func(c disk.Call) error {
		if c.Op == disk.OpSyncDir {
			synced = append(synced, c.Path)
		}
		return nil
	})
	require.NoError(t, err)
	_, err = pagefile.Open(pagefile.Config{Path: filepath.Join(folder, "pages")})
	require.ErrorIs(t, err, pagefile.ErrLocked)
	require.NoError(t, s.Close())
	require.Contains(t, synced, folder)
}
