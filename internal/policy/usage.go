package policy

import (
	"cmp"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/mapping"
)

// Usage counts each frame's recent uses, up to a ceiling. Copies share the counts.
type Usage struct {
	counts  []atomic.Uint32
	ceiling uint32
	arrays  *arena.Arrays // keeps counts alive
}

// frameArrays holds what a policy keeps for each frame.
type frameArrays struct {
	arrays *arena.Arrays
	err    error // why one could not be made
}

func (f *frameArrays) Commit(frames int) error { return cmp.Or(f.err, f.arrays.Grow(frames)) }
func (f *frameArrays) Close()                  { f.arrays.Close() }

func makeArray[T any](f *frameArrays) []T {
	array, err := arena.Make[T](f.arrays)
	f.err = cmp.Or(f.err, err)
	return array
}

func (f *frameArrays) newUsage(ceiling uint32) Usage {
	return Usage{makeArray[atomic.Uint32](f), ceiling, f.arrays}
}

// Touch counts a use of the frame. Of two at one instant it may count one. It is
// generic only so that it inlines in a user's package: see package key.
func Touch[S ~uint32](u *Usage, frame S) {
	count := &u.counts[frame]
	if n := count.Load(); n < u.ceiling {
		count.CompareAndSwap(n, n+1)
	}
}

// Address returns where the frame's count lies, for a prefetch instruction.
func (u *Usage) Address(frame mapping.Slot) uintptr { return uintptr(unsafe.Pointer(&u.counts[frame])) }

func (u *Usage) move(from, to mapping.Slot) { u.counts[to].Store(u.counts[from].Swap(0)) }
