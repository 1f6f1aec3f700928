package memlimit

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var globalMemoryStatus = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, _   uint32
	_, _        uint64 // physical memory
	commitLimit uint64
	_           uint64
	addresses   uint64
	_, _        uint64
}

func systemCeilings() []ceiling {
	status := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	if ok, _, _ := globalMemoryStatus.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return nil
	}
	return []ceiling{
		// The paging files may grow when more is allocated.
		{status.commitLimit, "physical memory and paging files", allCommitted},
		{status.addresses, "the address space", allMapped},
	}
}
