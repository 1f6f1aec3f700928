package hugepage

import (
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// advise reports whether the advice was given and taken. A kernel that declines
// costs only speed.
func advise(b []byte) bool { return wanted() && unix.Madvise(b, unix.MADV_HUGEPAGE) == nil }

// adviseHeap takes memory that is all zero.
func adviseHeap(zeroed []byte) {
	if advise(zeroed) {
		// Recycled heap is backed by small pages already. Dropped, they come
		// back on first touch as huge pages, and as zero as they were.
		_ = unix.Madvise(zeroed, unix.MADV_DONTNEED)
	}
}

func wanted() bool { return !disabled(builtInGODEBUG() + "," + os.Getenv("GODEBUG")) }

// builtInGODEBUG returns the settings from go.mod and //go:debug lines.
var builtInGODEBUG = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "DefaultGODEBUG" {
				return s.Value
			}
		}
	}
	return ""
})

// disabled reads the runtime's switch, of which the last setting counts.
func disabled(godebug string) (off bool) {
	for setting := range strings.SplitSeq(godebug, ",") {
		if value, ok := strings.CutPrefix(setting, "disablethp="); ok {
			off = value != "0"
		}
	}
	return off
}
