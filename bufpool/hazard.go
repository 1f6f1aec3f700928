package bufpool

import (
	"iter"
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/mapping"
)

// A hazardTable is where Views point to the frames that they read. A goroutine keeps to
// one stripe, which is seldom another core's, and a frame to one entry in each stripe,
// so that a search for it reads one word a stripe.
type hazardTable struct {
	stripes []hazardStripe
}

// A hazardStripe is two cache lines, since some processors fetch them in pairs.
type hazardStripe [entriesInStripe]atomic.Uint64

const (
	entriesInStripe = 16
	// More stripes make it rarer that two cores share one, and a search longer.
	stripesPerCore = 16
	maxStripes     = 512
)

// An entry holds a hazard pointer, which is a frame's number plus one, or zero. Above
// it are the Views that were made there: clearing the pointer counts the hit too.
const (
	viewShift         = 30
	oneView    uint64 = 1 << viewShift
	hazardBits        = oneView - 1
	viewsHigh  uint64 = 1 << 63
)

// golden is 2^64 over the golden ratio. Its multiples lie far apart.
const golden = 0x9e3779b97f4a7c15

// myStripe returns one of n stripes for the calling goroutine. Go does not say which
// goroutine or core is calling, but no two have a stack in the same 2 KiB, so the
// address of a local variable will do. Any answer would be correct.
func myStripe(n int) uint64 {
	const leastStack = 11
	var local byte
	return uint64(uintptr(unsafe.Pointer(&local))>>leastStack) * golden >> 32 * uint64(n) >> 32
}

func newHazardTable() hazardTable {
	wanted := min(stripesPerCore*runtime.GOMAXPROCS(0), maxStripes)
	return hazardTable{make([]hazardStripe, 1<<bits.Len(uint(wanted-1)))}
}

// entry returns where the calling goroutine would point to the frame.
func (t *hazardTable) entry(slot mapping.Slot) *atomic.Uint64 {
	return &t.stripes[myStripe(len(t.stripes))][slot%entriesInStripe]
}

// protects reports whether f, whose state was s, has a hazard pointer that counts.
func (t *hazardTable) protects(f *frame, s state) bool { return s.has(readerBias) && t.count(f) > 0 }

// count returns the number of hazard pointers to f.
func (t *hazardTable) count(f *frame) (n int) {
	for i := range t.stripes {
		if t.stripes[i][f.slot%entriesInStripe].Load()&hazardBits == uint64(f.slot)+1 {
			n++
		}
	}
	return n
}

// entries yields what each entry holds.
func (t *hazardTable) entries() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := range t.stripes {
			for j := range t.stripes[i] {
				if !yield(t.stripes[i][j].Load()) {
					return
				}
			}
		}
	}
}

// counts returns the number of hazard pointers to each frame that has any.
func (t *hazardTable) counts() map[mapping.Slot]int {
	counts := make(map[mapping.Slot]int)
	for entry := range t.entries() {
		if hazard := entry & hazardBits; hazard != 0 {
			counts[mapping.Slot(hazard-1)]++
		}
	}
	return counts
}

// wakeAfterView follows the clearing of a hazard pointer to f, which has waiters. While
// f is pinned only a writer can care: the last unpin will wake the others.
func (p *Pool[K]) wakeAfterView(f *frame) {
	if f.state().pins() == 0 || f.lock.HasWriter() {
		p.wake(f)
	}
}
