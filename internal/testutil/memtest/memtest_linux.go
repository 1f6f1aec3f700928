package memtest

import (
	"fmt"
	"math/bits"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bufmap/bufmap/internal/testutil/killtest"
)

// Confine leaves the process about so many bytes of further address space, until
// the test ends. The test must not be parallel. It is skipped where that cannot
// be done.
func Confine(t *testing.T, room uint64) {
	t.Helper()
	confine(t, unix.RLIMIT_AS, "VmSize", room)
}

// ConfineData is [Confine] for the addresses that may be written.
func ConfineData(t *testing.T, room uint64) {
	t.Helper()
	confine(t, unix.RLIMIT_DATA, "VmData", room)
}

func confine(t *testing.T, resource int, used string, room uint64) {
	if bits.UintSize == 32 {
		t.Skip("the sizes are for 64 bits")
	}
	var before, after unix.Rlimit
	require.NoError(t, unix.Getrlimit(resource, &before))
	want := unix.Rlimit{Cur: min(before.Cur, uint64(StatusMiB(t, used))<<20+room), Max: before.Max}
	require.NoError(t, unix.Setrlimit(resource, &want))
	t.Cleanup(func() { require.NoError(t, unix.Setrlimit(resource, &before)) })
	require.NoError(t, unix.Getrlimit(resource, &after))
	if after != want {
		t.Skip("an emulator ignores the limit")
	}
}

// StatusMiB returns a size from /proc/self/status, such as VmRSS.
func StatusMiB(t *testing.T, field string) int {
	text, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(text), field+":")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	require.NoError(t, err)
	return kib >> 10
}

// Alone reports whether the test has a process to itself. If not, it runs the test
// again in one that has, and takes its result.
func Alone(t *testing.T) bool {
	const variable = "BUFMAP_TEST_ALONE"
	if os.Getenv(variable) != "" {
		return true
	}
	if killtest.Emulated() {
		t.Skip("the memory would be the emulator's")
	}
	child := killtest.Command(t, "-test.v")
	child.Env = append(child.Env, variable+"=1")
	out, err := child.CombinedOutput()
	if strings.Contains(string(out), "--- SKIP") {
		t.Skipf("%s", out)
	}
	require.NoError(t, err, "%s", out)
	return false
}
