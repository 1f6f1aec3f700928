package frames

import (
	"context"
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/lwlock"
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
type hazardStripe [entriesInStripe]Hazard

const (
	entriesInStripe = 16
	// More stripes make it rarer that two cores share one, and a search longer.
	stripesPerCore = 16
	maxStripes     = 512
)

// A Hazard is an entry of that table. It holds a hazard pointer, which is a frame's number plus one,
// or zero. Above it are the Views that were made there: clearing the pointer counts the hit too.
type Hazard struct{ word atomic.Uint64 }

const (
	viewShift         = 30
	oneView    uint64 = 1 << viewShift
	hazardBits        = oneView - 1
	viewsHigh  uint64 = 1 << 63
)

// myHash returns 32 bits for the calling goroutine, of which the highest pick its stripes.
// Go does not say which goroutine or core is calling, but no two have a stack in the same
// 2 KiB, so the address of a local variable will do. Any answer would be correct.
func myHash() uint64 {
	const leastStack, golden = 11, 0x9e3779b97f4a7c15
	var local byte
	return uint64(uintptr(unsafe.Pointer(&local))>>leastStack) * golden >> 32
}

// MyStripe returns a number below n that seldom changes for the calling goroutine.
func MyStripe(n int) uint64 { return myHash() * uint64(n) >> 32 }

func newHazardTable() hazardTable {
	wanted := min(stripesPerCore*runtime.GOMAXPROCS(0), maxStripes)
	log := uint(bits.Len(uint(wanted - 1)))
	return hazardTable{make([]hazardStripe, 1<<log), 32 - log}
}

// each calls use with what each entry holds.
func (t *hazardTable) each(use func(entry uint64)) {
	for i := range t.stripes {
		for j := range t.stripes[i] {
			use(t.stripes[i][j].word.Load())
		}
	}
}

// Hazard returns where the calling goroutine would point to the frame.
func (t *Table) Hazard(slot mapping.Slot) *Hazard {
	return &t.hazards.stripes[myHash()>>(t.hazards.shift&63)][slot%entriesInStripe]
}

// Set points the entry to the frame, unless it is taken (rule 11).
func (h *Hazard) Set(slot mapping.Slot) bool {
	pause(BeforeHazard)
	free := h.word.Load() &^ hazardBits
	ok := h.word.CompareAndSwap(free, free+uint64(slot)+1)
	pause(AfterHazard)
	return ok
}

// Clear takes the entry's pointer to f away, and counts one View or none. If it returns
// false, AfterClear must follow; together the two would not inline.
func (h *Hazard) Clear(f *Frame, views uint64) bool {
	return h.word.Add(views*oneView-uint64(f.Slot)-1) < viewsHigh && !f.State().Has(hasWaiters)
}

// AfterClear moves a count that is high to the table's total, and wakes f's waiters. While
// f is pinned only a writer can care: the last unpin will wake the others.
func (t *Table) AfterClear(h *Hazard, f *Frame) {
	if h.word.Load() >= viewsHigh {
		t.hits.Add(int64(h.word.And(^viewsHigh) & viewsHigh >> viewShift))
	}
	if s := f.State(); s.Has(hasWaiters) && (s.Pins() == 0 || f.Lock.HasWriter()) {
		t.wake(f)
	}
}

// IsViewed reports whether f, whose state was s, has a hazard pointer that counts.
func (t *Table) IsViewed(f *Frame, s State) bool { return s.Has(Biased) && t.Views(f) > 0 }

// InUse reports whether anybody has f, whose state was s, in any way.
func (t *Table) InUse(f *Frame, s State) bool { return !s.IsIdle() || t.IsViewed(f, s) }

// Views returns the number of hazard pointers to f.
func (t *Table) Views(f *Frame) (n int) {
	for i := range t.hazards.stripes {
		if t.hazards.stripes[i][f.Slot%entriesInStripe].word.Load()&hazardBits == uint64(f.Slot)+1 {
			n++
		}
	}
	return n
}

// AllViews returns the number of hazard pointers to each frame that has any.
func (t *Table) AllViews() map[mapping.Slot]int {
	counts := make(map[mapping.Slot]int)
	t.hazards.each(func(entry uint64) {
		if pointer := entry & hazardBits; pointer != 0 {
			counts[mapping.Slot(pointer-1)]++
		}
	})
	return counts
}

// RevokeBias follows the locking of f for changing. It reports true once no View that took
// no lock has the page (rule 13). It waits for that if asked to, and cannot be interrupted.
func (t *Table) RevokeBias(f *Frame, wait bool) bool {
	pause(AfterLock)
	if !f.State().Has(Biased) {
		return true
	}
	viewed := func(s State) bool { return t.IsViewed(f, s) }
	// Most Views are over in less time than it takes to park a goroutine.
	for backoff := (lwlock.Backoff{}); viewed(f.State()); {
		if !wait {
			return false
		}
		if !backoff.Spin() {
			_ = t.WaitWhile(context.Background(), f, viewed)
		}
	}
	f.clearBias()
	return true
}
