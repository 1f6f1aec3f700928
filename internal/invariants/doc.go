// Package invariants says whether this build checks its assertions. They run
// under the race detector and under the build tag "invariants", and cost
// nothing otherwise:
//
//	if invariants.Enabled && pins == 0 {
//		panic("bufpool: unpinning a frame that has no pin")
//	}
package invariants

// Enabled reports whether cheap assertions should run.
const Enabled = Race || tagged
