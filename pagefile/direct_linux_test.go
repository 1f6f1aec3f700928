package pagefile_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bufmap/bufmap/pagefile"
)

func TestDirectLeavesNothingInTheKernelsCache(t *testing.T) {
	const pages = 64
	cached := func(direct bool) int {
		r := newRig(t, pagefile.Config{Direct: direct})
		r.write(0, bytes.Repeat([]byte{1}, pages)...)
		require.NoError(t, r.ReadPages(t.Context(), 0, run(make([]byte, pages)...)))
		f, err := os.Open(r.config.Path)
		require.NoError(t, err)
		mapped, err := unix.Mmap(int(f.Fd()), 0, pages*pageSize, unix.PROT_READ, unix.MAP_SHARED)
		require.NoError(t, err)
		resident := make([]byte, pages)
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapped[0])), uintptr(len(mapped)), uintptr(unsafe.Pointer(&resident[0])))
		require.NoError(t, errors.Join(unix.Munmap(mapped), f.Close()))
		if errno != 0 {
			t.Skip("mincore: ", errno)
		}
		return bytes.Count(resident, []byte{1})
	}
	require.Zero(t, cached(true))
	require.NotZero(t, cached(false))
}

func TestDirectSaysWhyItCannot(t *testing.T) {
	var system unix.Statfs_t
	if unix.Statfs("/dev/shm", &system) != nil || system.Type != unix.TMPFS_MAGIC || unix.Access("/dev/shm", unix.W_OK) != nil {
		t.Skip("needs a tmpfs")
	}
	dir, err := os.MkdirTemp("/dev/shm", "pagefile") //nolint:usetesting // The file system matters.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	_, err = pagefile.Open(pagefile.Config{Path: filepath.Join(dir, "pages"), Direct: true})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "tmpfs")
}
