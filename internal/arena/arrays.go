package arena

import (
	"runtime"
	"unsafe"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/memlimit"
)

// Arrays is a set of arrays that have an element for each frame, and grow
// together without moving. An element that has been committed stays so.
//
// An array with much room to grow lies outside the Go heap. So its elements must
// hold no pointers, and a pointer into it does not keep it alive: it lasts as long
// as the Arrays is reachable. A function whose last act is to go through an array
// ends with [runtime.KeepAlive] of its owner.
type Arrays struct {
	frames, maxFrames int
	mapped            []mappedArray
}

type mappedArray struct {
	*region
	elementSize int
}

// NewArrays returns an empty set for so many frames, which may grow to maxFrames.
func NewArrays(frames, maxFrames int) *Arrays {
	return &Arrays{frames: frames, maxFrames: maxFrames}
}

// Make adds a zeroed array to the set. Its length is the most frames, and only
// the elements of committed frames may be touched.
func Make[T any](s *Arrays) ([]T, error) {
	size := int(unsafe.Sizeof(*new(T)))
	if !worthMapping((s.maxFrames - s.frames) * size) {
		if err := memlimit.CheckUntouched(roomForFrames, uint64(s.maxFrames)*uint64(size)); err != nil {
			return nil, err
		}
		return hugepage.Make[T](s.maxFrames), nil
	}
	r, err := reserve(s.maxFrames*size, s.frames*size)
	if err != nil {
		return nil, err
	}
	s.mapped = append(s.mapped, mappedArray{r, size})
	runtime.AddCleanup(s, collectedArrays.add, r)
	return unsafe.Slice((*T)(unsafe.Pointer(&r.bytes[0])), s.maxFrames), nil
}

// Grow commits the elements of the first so many frames.
func (s *Arrays) Grow(frames int) error {
	for _, array := range s.mapped {
		if err := array.commit(frames * array.elementSize); err != nil {
			return err
		}
	}
	s.frames = max(s.frames, frames)
	return nil
}

// Close gives up the room to grow. The collector does not know of it, and so would
// be in no hurry.
func (s *Arrays) Close() {
	for _, array := range s.mapped {
		array.truncate()
	}
	runtime.KeepAlive(s)
}
