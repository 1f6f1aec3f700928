package frames

import "github.com/bufmap/bufmap/internal/invariants"

// A Point is a place in the protocol at which a test can force a schedule.
type Point int

// The points.
const (
	BeforeHazard  Point = iota // a View has its frame's number
	AfterHazard                // it has set its hazard pointer, and has yet to check the frame
	AfterLockSeen              // it has seen no writer, and has yet to read the state
	BeforeBias                 // a View has the read lock
	AfterLock                  // a writer has the lock, and has yet to look for hazard pointers
	BeforeClaim                // a frame has been chosen for reuse
	AfterClaim                 // it is claimed, and its hazard pointers are yet to be looked for
)

// Paused is set by tests, in builds that check invariants.
var Paused func(Point)

func pause(p Point) {
	if invariants.Enabled && Paused != nil {
		Paused(p)
	}
}
