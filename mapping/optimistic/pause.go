package optimistic

import "github.com/bufmap/bufmap/internal/invariants"

// A point is a place in the protocol at which a test can force a schedule.
type point int

const (
	afterMarks  point = iota // a reader has loaded a header
	midEntry                 // a reader has loaded part of an entry
	beforeLock               // Delete has found its entry
	beforeMark               // Insert has written its entry
	afterUnmark              // Delete has cleared its mark
	midGrowth                // a bucket has been copied
)

// paused is set by tests, in builds that check invariants.
var paused func(point)

// pause is generic so that it inlines, to nothing.
func pause[K comparable](p point) {
	if invariants.Enabled && paused != nil {
		paused(p)
	}
}
