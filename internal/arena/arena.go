// Package arena holds a pool's frames: for each a header, whose type is the
// pool's, and the memory for a page.
//
// A pool may grow, and a hit must find its frame without a lock, so nothing may
// move. The arena therefore reserves addresses for the most frames that it may
// have, and commits only those that it has now. Reserved addresses take no memory,
// even under mlockall or on Windows, and to touch one is a fault.
//
// Pages are mapped even if the pool cannot grow: on the Go heap they would count
// towards the collector's goal, and a program would collect only when it had made
// as much garbage again. Everything stays on the heap under the race detector,
// which watches no other memory, and when it is small.
package arena

import (
	"runtime"
	"unsafe"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/mapping"
)

// Alignment is what direct I/O asks of a buffer.
const Alignment = 4096

// An Arena is frames whose pages lie end to end from a multiple of Alignment. Only
// the frames that New or Grow has committed may be touched. Grow, Release and
// Close must take turns; Headers and Page may be used beside them.
type Arena[H any] struct {
	// Headers is one of Arrays, so a header that was committed outlasts Release
	// and Close.
	Headers  []H
	pages    []byte
	pageSize int

	// Arrays takes whatever else is kept for each frame, and grows with the arena.
	Arrays  *Arrays
	region  *region // of pages, or nil if they are on the heap
	cleanup runtime.Cleanup
}

// New returns an arena of zeroed frames, which may grow to maxFrames. If it is
// never closed, the collector closes it.
func New[H any](frames, maxFrames, pageSize int) (Arena[H], error) {
	// No pool could grow so far that its headers alone do not fit.
	if err := memlimit.CheckUntouched(roomForFrames, uint64(maxFrames)*uint64(unsafe.Sizeof(*new(H)))); err != nil {
		return Arena[H]{}, err
	}
	a := Arena[H]{pageSize: pageSize, Arrays: NewArrays(frames, maxFrames)}
	var err error
	if size := maxFrames * pageSize; worthMapping(size) {
		if a.region, err = reserve(size, frames*pageSize); err == nil {
			a.pages = a.region.bytes
			a.cleanup = runtime.AddCleanup(a.Arrays, closedPages.add, a.region)
		}
	} else if err = memlimit.CheckUntouched(roomForFrames, uint64(size)); err == nil {
		a.pages = Block(size)
	}
	if err == nil {
		a.Headers, err = Make[H](a.Arrays)
	}
	if err != nil {
		a.Close()
		return Arena[H]{}, err
	}
	return a, nil
}

// Page returns a frame's page.
func (a *Arena[H]) Page(frame mapping.Slot) []byte {
	start := int(frame) * a.pageSize
	return a.pages[start : start+a.pageSize : start+a.pageSize]
}

// Grow commits the first so many frames. If it fails, those that were committed
// still are.
func (a *Arena[H]) Grow(frames int) error {
	if a.region != nil {
		if err := a.region.commit(frames * a.pageSize); err != nil {
			return err
		}
	}
	return a.Arrays.Grow(frames)
}

// Release gives back the memory of the committed pages from one frame up to
// another. Grow must come before they are used again, and they hold anything until
// they are filled. A slice that was kept of one does not fault.
func (a *Arena[H]) Release(from, to int) {
	if a.region != nil {
		a.region.release(from*a.pageSize, to*a.pageSize)
	}
}

// Close gives back the memory of every page, and soon their addresses: see
// [quarantine]. Only Close may be called after it.
func (a *Arena[H]) Close() {
	if a.region != nil {
		a.cleanup.Stop()
		closedPages.add(a.region)
	}
	a.pages, a.region = nil, nil
	a.Arrays.Close()
}

// Block returns n zero bytes of the Go heap that start on a multiple of
// Alignment. It needs unsafe only to learn an address; the heap does not move.
func Block(n int) []byte {
	block := hugepage.Make[byte](n + Alignment - 1)
	return block[-uintptr(unsafe.Pointer(unsafe.SliceData(block)))%Alignment:][:n:n]
}
