package bufpool

import (
	"iter"
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/mapping"
)

// A board is where viewers post the frames that they read. A goroutine keeps to
// one stripe, which is seldom another core's, and a frame to one place in each
// stripe, so that a search for it reads one word a stripe.
type board struct {
	stripes []stripe // a power of two of them
}

// A stripe is two cache lines, since some processors fetch them in pairs.
type stripe [placesInStripe]atomic.Uint64

const (
	placesInStripe = 16
	// More stripes make it rarer that two cores share one, and a search longer.
	stripesPerCore = 16
	maxStripes     = 512
)

// A place holds a post, which is a frame's number plus one, or zero. Above it are
// the views that were made there: taking the post down counts the hit too.
const (
	viewShift        = 30
	oneView   uint64 = 1 << viewShift
	postBits         = oneView - 1
	viewsHigh uint64 = 1 << 63
)

// golden is 2^64 over the golden ratio. Its multiples lie far apart.
const golden = 0x9e3779b97f4a7c15

func newBoard() board {
	wanted := min(stripesPerCore*runtime.GOMAXPROCS(0), maxStripes)
	return board{make([]stripe, 1<<bits.Len(uint(wanted-1)))}
}

// place returns where the calling goroutine would post the frame. Go does not
// say which goroutine or core is calling, but no two have a stack in the same
// 2 KiB, so the address of a local variable will do. Any answer would be correct.
func (p *Pool[K]) place(slot mapping.Slot) *atomic.Uint64 {
	const leastStack = 11
	var local byte
	spread := uint64(uintptr(unsafe.Pointer(&local))>>leastStack) * golden >> 32
	return &p.board.stripes[spread*uint64(len(p.board.stripes))>>32][slot%placesInStripe]
}

// has reports whether f is posted.
func (b *board) has(f *frame) bool {
	for i := range b.stripes {
		if b.stripes[i][f.slot%placesInStripe].Load()&postBits == uint64(f.slot)+1 {
			return true
		}
	}
	return false
}

// viewed reports whether f, whose state was s, has a viewer.
func (b *board) viewed(f *frame, s state) bool { return s.any(open) && b.has(f) }

// places yields what each place holds.
func (b *board) places() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := range b.stripes {
			for j := range b.stripes[i] {
				if !yield(b.stripes[i][j].Load()) {
					return
				}
			}
		}
	}
}

// posts returns the number of posts of each frame that has any.
func (b *board) posts() map[mapping.Slot]int {
	posts := make(map[mapping.Slot]int)
	for place := range b.places() {
		if post := place & postBits; post != 0 {
			posts[mapping.Slot(post-1)]++
		}
	}
	return posts
}
