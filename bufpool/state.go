package bufpool

import "github.com/bufmap/bufmap/internal/policy"

// A state is a frame's pins, hits and flags, in one word (rule 1).
//
// A hit of Get is one atomic add, of a pin and a hit. It cannot look first, so any
// frame, even a claimed one, may carry a stray pin for a moment. Every other
// change therefore leaves the pins as it finds them.
type state uint64

// The counts. Hits pile up at the top of the word until one finds the pile high,
// and folds it into the pool's total. That spares a hit a second atomic write.
const (
	onePin   state = 1
	pinsHigh state = 1 << 27 // too many pins, or fewer than none
	pinBits  state = 1<<28 - 1

	hitShift       = 47
	oneHit   state = 1 << hitShift
	hitsHigh state = 1 << 63
	hitBits        = ^(oneHit - 1)
)

// The flags. A page's life in a frame is
//
//	empty → claimed → mapped|loading → mapped|valid → claimed → ...
//
// with mapped|queued before the loading of a prefetch. A failed read leaves the
// frame merely mapped. A drop leads from any mapped state through mapped|dead and
// dead to empty.
const (
	mapped state = 1 << (28 + iota) // the mapper leads from the frame's key to it
	valid                           // the bytes are the page's, and may be served
	dirty                           // there are changes that no write has copied
	stuck                           // the last write failed
	unused                          // the page was prefetched, and not fetched since
	dead                            // the page was dropped

	queued  // a prefetch is to fill the frame, unless a fetch comes first
	loading // a read is filling the frame
	writing // the pool's own pin, while a copy goes to the store
	peeking // the pool's own pin, while it reads the key
	claimed // one goroutine is changing what the frame holds

	open      // viewers need no pin or lock, and the board may have posts (rule 12)
	contested // a writer has had to close the frame
	wanted    // a flush waits for the lock, and writers are to let it by
	leaving   // a shrink waits for the frame, and fetches are to let it by
	listed    // the frame is on the freelist
	watched   // somebody waits for the state to change
	joined    // another fetch has waited for the present read
	closed    // the pool is closed

	// busy is work that the pool will finish whatever its callers do.
	busy = queued | loading | writing | peeking | claimed
	// unusual is what sends a hit on a valid frame down the slow path.
	unusual = unused | leaving | closed
)

// any reports whether at least one of the bits is set.
func (s state) any(bits state) bool { return s&bits != 0 }

func (s state) pins() int   { return int(s & pinBits) }
func (s state) hits() int64 { return int64(s >> hitShift) }

// plainHit reports whether a pin that left the state as s has only the key to
// check. A claimed or dead frame is never valid.
func (s state) plainHit() bool { return s&(valid|unusual|pinsHigh|hitsHigh) == valid }

// plainView is plainHit for a viewer that has posted.
func (s state) plainView() bool { return s&(valid|open|unusual) == valid|open }

// plainUnpin reports whether an unpin that left the state as s is finished.
func (s state) plainUnpin() bool { return s&(valid|watched|pinsHigh) == valid }

// holdsPage reports whether a pin that left the state as s may read the key.
func (s state) holdsPage() bool { return s&(mapped|claimed) == mapped }

// idle reports whether nobody uses the frame, unless it is a viewer.
func (s state) idle() bool { return !s.any(pinBits | busy | dead) }

// status is what the policy needs to know of the frame.
func (s state) status() policy.Status {
	switch {
	case !s.idle():
		return policy.InUse
	case !s.any(dirty):
		return policy.Clean
	case s.any(stuck):
		return policy.WriteFailed
	}
	return policy.Dirty
}

// dying reports whether the frame is dead and still mapped.
func (s state) dying() bool { return s&(dead|mapped) == dead|mapped }

// needsUnmapping reports whether the frame has a dropped page whose I/O has ended
// (rule 8), or a failed read that nobody is left to take over (rule 7).
func (s state) needsUnmapping() bool {
	return s&(mapped|valid|busy) == mapped && (s.any(dead) || s.pins() == 0)
}

// needsFreeing reports whether the frame is dead, and no pin refers to it.
func (s state) needsFreeing() bool { return s&(dead|mapped|busy|pinBits) == dead }

// unwritten reports whether the frame has changes that the store should get.
func (s state) unwritten() bool { return s&(dirty|valid) == dirty|valid }

// claimInDoubt reports whether the frame's claim may yet be given up, so that it
// keeps its page (rule 14).
func (s state) claimInDoubt() bool { return s&(claimed|open) == claimed|open }

// awaitsViewers reports whether the end of a view may be news to a watcher. It is not
// while the frame is open and pinned: the last unpin will wake them.
func (s state) awaitsViewers() bool { return s.any(watched) && (!s.any(open) || s.pins() == 0) }

// onlyWriting reports whether a write is all that keeps the frame from being idle.
func (s state) onlyWriting() bool { return s.isWriting() && (s &^ writing).idle() }

func (s state) isClaimed() bool { return s.any(claimed) }
func (s state) isWriting() bool { return s.any(writing) }
func (s state) isWanted() bool  { return s.any(wanted) }
func (s state) isLeaving() bool { return s.any(leaving) }
