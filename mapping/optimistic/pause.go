package optimistic

import "github.com/bufmap/bufmap/internal/invariants"

// A point is a place in the protocol at which a test can force a schedule.
type point int

const (
	afterControl     point = iota // a reader has loaded a header
	midEntry                      // a reader has loaded part of an entry
	beforeLock                    // a writer has read its key's home, and has no lock yet
	holdingLock                   // it has locked a stripe, and changed nothing yet
	afterPath                     // an insert has counted its spill, and has yet to write its entry
	beforeVersion                 // a delete has cleared its control byte
	beforeAllocation              // a move has begun, and has no successor yet
	beforeBoundary                // a step has copied its keys
	afterBoundary                 // it has moved the boundary
	beforeSettled                 // the last step has set up the next move
)

// paused is set by tests, in builds that check invariants.
var paused func(point)

// pause is generic so that it inlines, to nothing.
func pause[K comparable](p point) {
	if invariants.Enabled && paused != nil {
		paused(p)
	}
}
