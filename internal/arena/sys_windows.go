package arena

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

const canMap = true

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(&b[0])) }

func sysReserve(size int) ([]byte, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	// The address is not the heap's, so it was safe in an integer.
	return unsafe.Slice((*byte)(unsafe.Add(nil, start)), size), nil
}

func sysCommit(b []byte) error {
	_, err := windows.VirtualAlloc(address(b), uintptr(len(b)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

// sysRelease disowns the bytes, and takes them out of the working set, which is
// what unlocking does to memory that is not locked. They stay committed, or a slice
// that was kept would fault.
func sysRelease(b []byte) {
	_, _ = windows.VirtualAlloc(address(b), uintptr(len(b)), windows.MEM_RESET, windows.PAGE_READWRITE)
	_ = windows.VirtualUnlock(address(b), uintptr(len(b)))
}

func sysRetire(b []byte) { sysRelease(b) }

// sysTruncate keeps the whole region, since Windows unmaps no part of one.
func sysTruncate(b []byte, _ int) []byte { return b }

func sysUnmap(b []byte) { _ = windows.VirtualFree(address(b), 0, windows.MEM_RELEASE) }
