package disk_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
)

// At the limit the system writes part of a buffer and reports no error.
func TestAShortWriteIsNoSuccess(t *testing.T) {
	const limit = 1 << 30 // beyond any log that the test's process is writing
	f := create(t, disk.FS{})
	var old syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: old.Max}))
	n, err := f.WriteRun(slices.Collect(slices.Chunk(make([]byte, 30), 10)), limit-15)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old))
	require.ErrorIs(t, err, syscall.EFBIG)
	require.GreaterOrEqual(t, n, int64(10))
	require.LessOrEqual(t, n, int64(15))
}
