// Package arena holds a pool's frames: for each a header, whose type is the
// pool's, and the memory for a page.
package arena

import (
	"unsafe"

	"github.com/bufmap/bufmap/internal/hugepage"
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
}

// New returns an arena of zeroed frames.
func New[H any](frames, pageSize int) Arena[H] {
	return Arena[H]{hugepage.Make[H](frames), Block(frames * pageSize), pageSize}
}

// Page returns a frame's page.
func (a *Arena[H]) Page(frame mapping.Slot) []byte {
	start := int(frame) * a.pageSize
	return a.pages[start : start+a.pageSize : start+a.pageSize]
}

// Block returns n zero bytes of the Go heap that start on a multiple of
// Alignment. It needs unsafe only to learn an address; the heap does not move.
func Block(n int) []byte {
	block := hugepage.Make[byte](n + Alignment - 1)
	lead := int(-uintptr(unsafe.Pointer(&block[0])) % Alignment)
	return block[lead : lead+n : lead+n]
}
