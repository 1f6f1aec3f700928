package bufpool

import "github.com/bufmap/bufmap/internal/policy"

// A state is a frame's pins, hits and flags, in one word (rule 1).
//
// A hit is one atomic add, of a pin and a hit. It cannot look first, so any
// frame, even a claimed one, may carry a stray pin for a moment. Every other
// change therefore leaves the pins as it finds them.
type state uint64

// The counts. An add cannot stop at a limit, so hits pile up at the top of the
// word until a hit that finds the pile high folds them into the pool's
// total. That spares a hit a second atomic write.
const (
	onePin   state = 1
	pinsHigh state = 1 << 27 // too many pins, or fewer than none
	pinBits  state = 1<<28 - 1

	hitShift       = 44
	oneHit   state = 1 << hitShift
	hitsHigh state = 1 << 63
	hitBits        = ^(oneHit - 1)
)

// The flags. A page's life in a frame is
//
//	empty → claimed → mapped|loading → mapped|valid → claimed → ...
//
// A failed read leaves the frame merely mapped. A drop leads from any mapped
// state through mapped|dead and dead to empty.
const (
	mapped  state = 1 << (31 + iota) // the mapper leads from the frame's key to it
	valid                            // the bytes are the page's, and may be served
	loading                          // a fetch is filling the frame
	dirty                            // there are changes that no write has copied
	writing                          // the pool's own pin, while a copy goes to the store
	peeking                          // the pool's own pin, while it reads the key
	claimed                          // one goroutine is changing what the frame holds
	dead                             // the page was dropped
	listed                           // the frame is on the freelist
	watched                          // somebody waits for the state to change
	closed                           // the pool is closed

	// busy is work that the pool will finish whatever its callers do.
	busy = loading | writing | peeking | claimed
)

// any reports whether at least one of the bits is set.
func (s state) any(bits state) bool { return s&bits != 0 }

func (s state) pins() int   { return int(s & pinBits) }
func (s state) hits() int64 { return int64(s >> hitShift) }

// plainHit reports whether a pin that left the state as s has only the key to
// check. A claimed or dead frame is never valid.
func (s state) plainHit() bool { return s&(valid|closed|pinsHigh|hitsHigh) == valid }

// plainUnpin reports whether an unpin that left the state as s is finished.
func (s state) plainUnpin() bool { return s&(valid|watched|pinsHigh) == valid }

// holdsPage reports whether a pin that left the state as s may read the key.
func (s state) holdsPage() bool { return s&(mapped|claimed) == mapped }

// idle reports whether nobody uses the frame, so that it may be evicted.
func (s state) idle() bool { return !s.any(pinBits | busy | dead) }

// status is what the policy needs to know of the frame.
func (s state) status() policy.Status {
	switch {
	case !s.idle():
		return policy.InUse
	case s.any(dirty):
		return policy.Dirty
	}
	return policy.Clean
}

// dying reports whether the frame is dead and still mapped.
func (s state) dying() bool { return s&(dead|mapped) == dead|mapped }

// needsUnmapping reports whether the frame has a dropped page whose I/O has ended
// (rule 8), or a failed read that nobody is left to take over (rule 7).
func (s state) needsUnmapping() bool {
	return s&(mapped|valid|busy) == mapped && (s.any(dead) || s.pins() == 0)
}

// needsFreeing reports whether the frame is dead, and nothing refers to it.
func (s state) needsFreeing() bool { return s&(dead|mapped|busy|pinBits) == dead }

// unwritten reports whether the frame has changes that the store should get.
func (s state) unwritten() bool { return s&(dirty|valid) == dirty|valid }

// onlyWriting reports whether a write is all that keeps the frame from being cold.
func (s state) onlyWriting() bool { return s.isWriting() && (s &^ writing).idle() }

func (s state) isClaimed() bool { return s.any(claimed) }
func (s state) isWriting() bool { return s.any(writing) }
