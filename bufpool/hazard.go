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
	shift   uint // from myHash to a stripe; a multiplication would slow a View by a twentieth
}

// A hazardStripe is two cache lines, since some processors fetch them in pairs.
type hazardStripe [entriesInStripe]hazardEntry

const (
	entriesInStripe = 16
	// More stripes make it rarer that two cores share one, and a search longer.
	stripesPerCore = 16
	maxStripes     = 512
)

// A hazardEntry holds a hazard pointer, which is a frame's number plus one, or zero. Above
// it are the Views that were made there: clearing the pointer counts the hit too.
type hazardEntry struct{ atomic.Uint64 }

const (
	viewShift         = 30
	oneView    uint64 = 1 << viewShift
	hazardBits        = oneView - 1
	viewsHigh  uint64 = 1 << 63
)

// golden is 2^64 over the golden ratio. Its multiples lie far apart.
const golden = 0x9e3779b97f4a7c15

// myHash returns 32 bits for the calling goroutine, of which the highest pick its stripes.
// Go does not say which goroutine or core is calling, but no two have a stack in the same
// 2 KiB, so the address of a local variable will do. Any answer would be correct.
func myHash() uint64 {
	const leastStack = 11
	var local byte
	return uint64(uintptr(unsafe.Pointer(&local))>>leastStack) * golden >> 32
}

func myStripe(n int) uint64 { return myHash() * uint64(n) >> 32 }

func newHazardTable() hazardTable {
	wanted := min(stripesPerCore*runtime.GOMAXPROCS(0), maxStripes)
	log := uint(bits.Len(uint(wanted - 1)))
	return hazardTable{make([]hazardStripe, 1<<log), 32 - log}
}

// entry returns where the calling goroutine would point to the frame.
func (t *hazardTable) entry(slot mapping.Slot) *hazardEntry {
	return &t.stripes[myHash()>>(t.shift&63)][slot%entriesInStripe]
}

// set points the entry to the frame, unless it is taken.
func (h *hazardEntry) set(slot mapping.Slot) bool {
	pause(beforeHazard)
	free := h.Load() &^ hazardBits
	ok := h.CompareAndSwap(free, free+uint64(slot)+1)
	pause(afterHazard)
	return ok
}

// clear takes the entry's pointer to f away, and adds oneView or nothing to its count. If
// it returns false, afterClear must follow.
func (h *hazardEntry) clear(f *frame, views uint64) bool {
	return h.Add(views-uint64(f.slot)-1) < viewsHigh && !f.state().has(hasWaiters)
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

func (p *Pool[K]) clearHazard(h *hazardEntry, f *frame, views uint64) {
	if !h.clear(f, views) {
		p.afterClear(h, f)
	}
}

// afterClear moves a count that is high to the pool's total, and wakes f's waiters. While
// f is pinned only a writer can care: the last unpin will wake the others.
func (p *Pool[K]) afterClear(h *hazardEntry, f *frame) {
	if h.Load() >= viewsHigh {
		p.counts.hits.Add(int64(h.And(^viewsHigh) & viewsHigh >> viewShift))
	}
	if s := f.state(); s.has(hasWaiters) && (s.pins() == 0 || f.lock.HasWriter()) {
		p.wake(f)
	}
}
