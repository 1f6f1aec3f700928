package memtest

import (
	"fmt"
	"math/bits"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Confine leaves the process about so many bytes of further address space, until
// the test ends. The test must not be parallel. It is skipped where that cannot
// be done.
func Confine(t *testing.T, room uint64) {
	t.Helper()
	if bits.UintSize == 32 {
		t.Skip("the sizes are for 64 bits")
	}
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	require.NoError(t, err)

	var before, after unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_AS, &before))
	want := unix.Rlimit{Cur: min(before.Cur, pages*uint64(os.Getpagesize())+room), Max: before.Max}
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &want))
	t.Cleanup(func() { require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &before)) })
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_AS, &after))
	if after != want {
		t.Skip("an emulator ignores the limit")
	}
}
