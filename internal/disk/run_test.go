package disk_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

func create(t *testing.T, d disk.FS) *disk.File {
	f, err := d.OpenFile(filepath.Join(t.TempDir(), "file"), os.O_RDWR|os.O_CREATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

// The longer runs are more than one call of the system takes.
func TestRunsEqualPlainIO(t *testing.T) {
	f, random := create(t, disk.FS{}), rand.NewChaCha8([32]byte{})
	for _, count := range []int{0, 1, 2, 1024, 1025, 3000} {
		want := make([]byte, 7*count)
		_, _ = random.Read(want) // It never fails.
		n, err := f.WriteRun(slices.Collect(slices.Chunk(want, 7)), 5)
		require.NoError(t, err)
		require.EqualValues(t, len(want), n)
		file, err := os.ReadFile(f.Name())
		require.NoError(t, err)
		require.True(t, bytes.HasSuffix(file, want))

		// The system stops these reads at the end of the file, mostly inside a buffer.
		for _, size := range []int{3, 7} {
			got := make([]byte, len(want)+10)
			buffers := slices.Collect(slices.Chunk(got, size))
			n, err = f.ReadRun(buffers, 5)
			require.ErrorIs(t, err, io.EOF)
			require.Equal(t, want, got[:n])
			require.Equal(t, got, bytes.Join(buffers, nil), "the caller's slices are as they were")
		}
	}
}

func TestAHookStopsARunPartWay(t *testing.T) {
	f := create(t, disk.FS{Hook: func(c disk.Call) error {
		if c.Op == disk.OpWrite {
			return disk.Partial{N: c.Len / 2, Err: disk.ErrNoSpace}
		}
		return nil
	}})
	n, err := f.WriteRun(slices.Collect(slices.Chunk([]byte("abcdef"), 2)), 0)
	require.ErrorIs(t, err, disk.ErrNoSpace)
	require.EqualValues(t, 3, n)
	file, err := os.ReadFile(f.Name())
	require.NoError(t, err)
	require.Equal(t, "abc", string(file))
}
