package hugepage

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// advised asks the kernel whether an address has the advice.
func advised(t *testing.T, address uintptr) bool {
	text, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	inside := false
	for line := range strings.Lines(string(text)) {
		var from, to uint64
		if n, _ := fmt.Sscanf(line, "%x-%x", &from, &to); n == 2 {
			inside = from <= uint64(address) && uint64(address) < to
		} else if inside && strings.HasPrefix(line, "VmFlags:") {
			return strings.Contains(line, " hg")
		}
	}
	return false
}

func middle(b []byte) uintptr { return uintptr(unsafe.Pointer(&b[len(b)/2])) }

func mapped(t *testing.T) []byte {
	b, err := unix.Mmap(-1, 0, 4*pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(b)) })
	return b
}

func needAdvice(t *testing.T) {
	t.Setenv("GODEBUG", "")
	if b := mapped(t); unix.Madvise(b, unix.MADV_HUGEPAGE) != nil || !advised(t, middle(b)) || givenUnasked() {
		t.Skip("this system takes no advice, or needs none")
	}
}

func TestTheRuntimesSwitchIsHonoured(t *testing.T) {
	needAdvice(t)
	for godebug, want := range map[string]bool{
		"": true, "disablethp=1": false, "a=1,disablethp=1,b=0": false,
		"disablethp=1,disablethp=0": true, "disablethp=x": true,
	} {
		t.Setenv("GODEBUG", godebug)
		own := mapped(t)
		own[len(own)/2] = 7
		Advise(own)
		require.Equal(t, want, advised(t, middle(own)), godebug)
		require.EqualValues(t, 7, own[len(own)/2])

		awaitCleanups(t)
		array := Make[byte](4 * pageSize)
		require.Equal(t, want, advised(t, middle(array)), godebug)
		runtime.KeepAlive(array)
	}
}

func awaitCleanups(t *testing.T) {
	require.Eventually(t, func() bool {
		runtime.GC()
		claims.mu.Lock()
		defer claims.mu.Unlock()
		return len(claims.arrays) == 0
	}, time.Minute, time.Millisecond)
}

func TestTheAdviceEndsWithTheArray(t *testing.T) {
	needAdvice(t)
	array := Make[byte](4 * pageSize)
	address := middle(array)
	runtime.GC()
	require.True(t, advised(t, address))
	runtime.KeepAlive(array)
	awaitCleanups(t)
	require.False(t, advised(t, address))
}

func TestALateCleanupSparesTheNextArray(t *testing.T) {
	needAdvice(t)
	first := middle(mapped(t))&^(pageSize-1) - pageSize
	freed, next := span{first, 2 * pageSize}, span{first + pageSize, pageSize}
	claims.add(freed)
	claims.add(next)
	claims.remove(freed)
	require.False(t, advised(t, freed.start))
	require.True(t, advised(t, next.start))
	claims.remove(next)
	require.False(t, advised(t, next.start))
}
