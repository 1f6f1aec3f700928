// Package arena holds a pool's frames: for each a header, whose type is the
// pool's, and the memory for a page.
//
// Pages on the Go heap would count towards the collector's goal, and a program
// would collect only when it had made as much garbage again. So they are mapped
// from the system where it allows. They stay on the heap under the race
// detector, which watches no other memory, and when they are few.
//
// Either way a page takes no memory until it is written to, and gives it back on
// Release. Its addresses are never unmapped nor used again while a slice could
// point to them: one that was kept too long sees zeros, and neither crashes the
// process nor reaches another pool's pages.
package arena

import (
	"os"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/mapping"
)

// Alignment is what direct I/O asks of a buffer.
const Alignment = 4096

// An Arena is a fixed number of frames. Their pages lie end to end from a
// multiple of Alignment.
type Arena[H any] struct {
	Headers  []H
	pages    []byte
	pageSize int
	mapped   bool
}

// New returns an arena of zeroed frames. If it is never closed, its memory goes
// back when nothing points to its headers.
func New[H any](frames, pageSize int) (Arena[H], error) {
	size := frames * pageSize
	a := Arena[H]{pages: reserve(size), pageSize: pageSize}
	a.mapped = a.pages != nil
	heap := []uint64{uint64(frames) * uint64(unsafe.Sizeof(*new(H)))}
	if !a.mapped {
		heap = append(heap, uint64(size))
	}
	if err := memlimit.CheckUntouched("the room for them", heap...); err != nil {
		return Arena[H]{}, err
	}
	a.Headers = hugepage.Make[H](frames)
	if a.mapped {
		runtime.AddCleanup(&a.Headers[0], retire, a.pages)
	} else {
		a.pages = Block(size)
	}
	return a, nil
}

// Page returns a frame's page.
func (a *Arena[H]) Page(frame mapping.Slot) []byte {
	start := int(frame) * a.pageSize
	return a.pages[start : start+a.pageSize : start+a.pageSize]
}

// Release gives back the memory of the pages from one frame up to another. They
// may be used again, and hold anything until they are filled.
func (a *Arena[H]) Release(from, to int) {
	pages, unit := a.pages[from*a.pageSize:to*a.pageSize], os.Getpagesize()
	pages = pages[min(lead(pages, unit), len(pages)):]
	if whole := len(pages) / unit * unit; whole > 0 {
		discard(pages[:whole])
	}
}

// Close gives back the memory of every page. Only Close may be called after it.
func (a *Arena[H]) Close() {
	if a.mapped {
		retire(a.pages)
	} else {
		a.Release(0, len(a.pages)/a.pageSize)
	}
	a.pages, a.mapped = nil, false
}

// Block returns n zero bytes of the Go heap that start on a multiple of
// Alignment.
func Block(n int) []byte {
	block := hugepage.Make[byte](n + Alignment - 1)
	return block[lead(block, Alignment):][:n:n]
}

// lead returns the bytes from b's start to the next multiple of unit. It needs
// unsafe only to learn an address; the heap does not move.
func lead(b []byte, unit int) int {
	return int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % uintptr(unit))
}

// Since addresses are never given back, a process that makes pools for ever must
// stop mapping before it runs out of them, or of the kernel's 65,530 mappings.
const (
	minMapped   = 1 << 20
	maxMappings = 1 << 14
	maxMapped   = 1 << 45
)

var mappings, mapped atomic.Int64

// reserve maps so many bytes, or returns nil if they belong on the heap.
func reserve(size int) []byte {
	if invariants.Race || size < minMapped || !addressesAreFree() {
		return nil
	}
	if mapped.Add(int64(size)) <= maxMapped && mappings.Add(1) <= maxMappings {
		if pages := mapPages(size); pages != nil {
			return pages
		}
	}
	mapped.Add(-int64(size))
	return nil
}
