package bufpool

import "github.com/bufmap/bufmap/internal/invariants"

// A pausePoint is a place in the protocol at which a test can force a schedule.
type pausePoint int

const (
	beforeHazard  pausePoint = iota // a View has its frame's number
	afterHazard                     // it has set its hazard pointer, and has yet to check the frame
	afterLockSeen                   // it has seen no writer, and has yet to read the state
	beforeBias                      // a View has the read lock
	afterLock                       // a writer has the lock, and has yet to look for hazard pointers
	beforeClaim                     // a frame has been chosen for reuse
	afterClaim                      // it is claimed, and its hazard pointers are yet to be looked for
)

// paused is set by tests, in builds that check invariants.
var paused func(pausePoint)

func pause(p pausePoint) {
	if invariants.Enabled && paused != nil {
		paused(p)
	}
}
