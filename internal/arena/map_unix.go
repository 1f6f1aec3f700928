//go:build linux || darwin

package arena

import (
	"bytes"
	"math"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/bufmap/bufmap/internal/hugepage"
)

const (
	protection = unix.PROT_READ | unix.PROT_WRITE
	anonymous  = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE
)

// addressesAreFree reports whether addresses with no memory behind them cost the
// process nothing. They do cost on 32 bits, under ulimit -v, and where Linux is
// told never to overcommit.
func addressesAreFree() bool {
	var limit unix.Rlimit
	if math.MaxInt == math.MaxInt32 || unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur < math.MaxInt64 {
		return false
	}
	mode, _ := os.ReadFile("/proc/sys/vm/overcommit_memory")
	return !bytes.HasPrefix(mode, []byte("2"))
}

// mapPages returns nil if the system refuses.
func mapPages(size int) []byte {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), protection, anonymous)
	if err != nil {
		return nil
	}
	pages := unsafe.Slice((*byte)(start), size)
	hugepage.Advise(pages)
	return pages
}

// discard takes whole pages of the system's, mapped or on the heap. If the system
// declines, the memory merely stays.
func discard(pages []byte) {
	advice := unix.MADV_DONTNEED
	if runtime.GOOS == "darwin" {
		advice = unix.MADV_FREE
	}
	_ = unix.Madvise(pages, advice)
}

// retire lays a fresh mapping over one from mapPages. Unlike discard, that frees
// the page tables too.
func retire(pages []byte) {
	if _, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), protection, anonymous|unix.MAP_FIXED); err != nil {
		discard(pages)
	}
}
