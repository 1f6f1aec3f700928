package direct

import "github.com/bufmap/bufmap/internal/invariants"

// A point is a place in the protocol at which a test can force a schedule.
type point int

const (
	afterVersion    point = iota // a record's version has been loaded
	afterRecord                  // the record has been found to match
	betweenPlaces                // a search is about to try a further place
	afterEntry                   // an entry has been loaded, and its file is yet to be checked
	beforeLock                   // a writer has its key's location
	beforeDisplaced              // a displaced entry has been counted
	beforeOpening                // a new file is in the index
	beforeClosing                // a file has lost its last pin
	beforeShortcut               // a file has a later cell, and still has its first
	midCopy                      // an entry has been copied to the next table
)

// paused is set by tests, in builds that check invariants.
var paused func(point)

// pause is generic so that it inlines, to nothing.
func pause[K comparable](p point) {
	if invariants.Enabled && paused != nil {
		paused(p)
	}
}
