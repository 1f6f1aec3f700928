package measure

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32       = windows.NewLazySystemDLL("kernel32.dll")
	counter        = kernel32.NewProc("QueryPerformanceCounter")
	ticksPerSecond = query(kernel32.NewProc("QueryPerformanceFrequency"))
	epoch          = query(counter)
)

// Now reads a monotonic clock that is exact to well under a microsecond. On Windows
// package time's clock moves in steps of up to 15.6 ms, which is longer than a turn.
func Now() time.Duration {
	return time.Duration(float64(query(counter)-epoch) / float64(ticksPerSecond) * float64(time.Second))
}

// query calls a function that stores one number and cannot fail.
func query(p *windows.LazyProc) (value int64) {
	_, _, _ = syscall.SyscallN(p.Addr(), uintptr(unsafe.Pointer(&value)))
	return value
}
