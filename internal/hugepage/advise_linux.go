package hugepage

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// advise ignores a kernel that declines, which costs only speed.
func advise(b []byte) {
	if !disabled(os.Getenv("GODEBUG")) {
		_ = unix.Madvise(b, unix.MADV_HUGEPAGE)
	}
}

// disabled reads the runtime's switch, of which the last valid setting counts.
func disabled(godebug string) (off bool) {
	for setting := range strings.SplitSeq(godebug, ",") {
		if value, ok := strings.CutPrefix(setting, "disablethp="); ok {
			if n, err := strconv.Atoi(value); err == nil {
				off = n != 0
			}
		}
	}
	return off
}

// adviseHeap takes whole pages of an array on the Go heap that is all zero, or yet to be written.
func adviseHeap(array []byte) {
	if disabled(os.Getenv("GODEBUG")) {
		return
	}
	if !givenUnasked() {
		pages := span{uintptr(unsafe.Pointer(&array[0])), uintptr(len(array))}
		claims.add(pages)
		runtime.AddCleanup(&array[0], claims.remove, pages)
	}
	// Recycled heap is backed by small pages already. Dropped, they come back on
	// first touch as huge pages, full of zeros.
	_ = unix.Madvise(array, unix.MADV_DONTNEED)
}

// givenUnasked reports whether the system's policy is "always". Then the heap gets
// no advice, since the only way to take it back is to forbid huge pages, which
// would leave the program with fewer than it had.
var givenUnasked = sync.OnceValue(func() bool {
	policy, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return strings.Contains(string(policy), "[always]")
})

// A span is whole huge pages. It holds no pointer, so it keeps no array alive.
type span struct{ start, length uintptr }

func (s span) madvise(advice uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, s.start, s.length, advice)
}

// A ledger counts the arrays that want each page huge. A cleanup runs some time
// after its array is freed, when a new array may have those addresses already.
type ledger struct {
	mu     sync.Mutex
	arrays map[uintptr]int
}

var claims = &ledger{arrays: make(map[uintptr]int)}

func (l *ledger) add(s span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for offset := uintptr(0); offset < s.length; offset += pageSize {
		l.arrays[s.start+offset]++
	}
	s.madvise(unix.MADV_HUGEPAGE)
}

func (l *ledger) remove(s span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for offset := uintptr(0); offset < s.length; offset += pageSize {
		page := s.start + offset
		if l.arrays[page]--; l.arrays[page] == 0 {
			delete(l.arrays, page)
			span{page, pageSize}.madvise(unix.MADV_NOHUGEPAGE)
		}
	}
}
