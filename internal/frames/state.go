package frames

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A Frame is the header of one page's memory. It is one cache line whatever the
// key type, so that pinning, checking the key and locking cost one cache miss.
type Frame struct {
	word atomic.Uint64 // the state, which only transition.go changes
	// Key is written only under a claim, and read as rule 1 says.
	Key key.Words
	// Lock guards the page's bytes while the frame is valid.
	Lock lwlock.Unpadded
	Slot mapping.Slot
	// Generation counts the pages that were read ahead into the frame.
	Generation atomic.Uint32
}

// State returns the frame's state.
func (f *Frame) State() State { return State(f.word.Load()) }

// A State is a frame's pins, flags and hits, in one word (rule 1).
type State uint64

// The counts. Hits are counted at the top of the word until one finds the count high,
// and moves it to the table's total. That spares a hit a second atomic write.
const (
	onePin   State = 1
	PinsHigh State = 1 << 27 // too many pins, or fewer than none
	Pinned   State = 1<<28 - 1

	hitShift       = 50
	oneHit   State = 1 << hitShift
	hitsHigh State = 1 << 63
)

// The flags.
const (
	// What the frame holds.
	Mapped      State = 1 << (28 + iota) // the mapper leads from the frame's key to it
	Valid                                // the bytes are the page's, and may be served
	Dirty                                // there are changes that no write has copied
	WriteFailed                          // the page's last write failed, or was interrupted
	Created                              // the page is from a Create, and has not been written
	Prefetched                           // the page was read ahead, and not fetched since
	Dropped                              // the frame is on its way to empty, and its page is never served or written

	// What the pool is doing with it.
	Claimed
	Queued  // the page is to be read ahead, unless a fetch comes first
	Reading // a read is filling the frame
	Writing // a copy of the page is on its way to the store

	// What others must know.
	Biased      // a View needs no pin or lock, and may have a hazard pointer here
	Draining    // fetches are to wait, so that a page in constant use can leave
	Closed      // Close has counted the pins
	OnDirtyList // every flush looks at the frame
	onFreelist
	hasWaiters // somebody waits for the state to change

	// Hints, which anybody may set or clear in any phase.
	OnWriteQueue // the background writer is to evict the page
	Sampled      // the page is in the miss curve's sample
	Watched      // the miss curve is to hear of the next hit

	hints = OnWriteQueue | Sampled | Watched
	// busy is the pool's own work (rule 10).
	busy = Claimed | Queued | Reading | Writing
	// unusual is what sends a hit on a valid frame down the slow path.
	unusual = Prefetched | Draining | Closed | Watched
)

// Has reports whether at least one of the bits is set.
func (s State) Has(bits State) bool { return s&bits != 0 }

// Pins returns the number of pins.
func (s State) Pins() int { return int(s & Pinned) }

// Hits returns the hits that the frame has counted and the table's total lacks.
func (s State) Hits() int64 { return int64(s >> hitShift) }

// FastHit reports whether a pin that left the state as s has only the key to check.
func (s State) FastHit() bool { return s&(Valid|unusual|PinsHigh|hitsHigh) == Valid }

// FastView is FastHit for a View that has set a hazard pointer, but takes no notice of
// the given flags. The lock is read first (rule 11).
func (f *Frame) FastView(ignored State) bool {
	locked := f.Lock.HasWriter()
	pause(AfterLockSeen)
	return f.State()&(Valid|Biased|unusual&^ignored) == Valid|Biased && !locked
}

// IsEmpty reports whether the frame has no page, and is neither losing nor getting one.
func (s State) IsEmpty() bool { return !s.Has(Mapped | Claimed | Dropped) }

// IsIdle reports whether nobody uses the frame, unless by a hazard pointer.
func (s State) IsIdle() bool { return !s.Has(Pinned | busy | Dropped) }

// IsUnwritten reports whether the frame has changes that the store may lack.
func (s State) IsUnwritten() bool { return s.Has(Valid) && s.Has(Dirty|Writing) }

// IsBeingDropped reports whether the frame has a dropped page whose I/O has not ended.
func (s State) IsBeingDropped() bool { return s&(Dropped|Mapped) == Dropped|Mapped }

// Status is what the policy needs to know of the frame.
func (s State) Status() policy.Status {
	switch {
	case !s.IsIdle() || s.Has(Draining):
		return policy.InUse
	case !s.Has(Dirty):
		return policy.Clean
	case s.Has(WriteFailed):
		return policy.WriteFailed
	}
	return policy.Dirty
}
