package policy

import "github.com/bufmap/bufmap/mapping"

// shelves is a bucket sort of one sweep's frames, with a list for each rank.
// Nothing is ever taken off a shelf: cursors pass over what has gone stale.
type shelves struct {
	first [int(rankNominated) + 1]uint16 // indexes of items; 0 ends a list
	items [1 + runLength*runsPerSweep]item
	n     uint16 // the last index in use
}

type item struct {
	frame mapping.Slot
	next  uint16
}

func (s *shelves) clear() {
	clear(s.first[:])
	s.n = 0
}

// put makes the frame item n, on the given shelf.
func (s *shelves) put(n uint16, frame mapping.Slot, r rank) {
	s.items[n] = item{frame, s.first[r]}
	s.first[r] = n
}

// A cursor is a place on the shelves.
type cursor struct {
	shelf rank
	item  uint16
}

func (s *shelves) start() cursor { return cursor{0, s.first[0]} }

// peek returns the first frame at or after the cursor, or NoSlot if there is none
// of the given rank or lower.
func (s *shelves) peek(c *cursor, highest rank) mapping.Slot {
	shelf, i := c.shelf, c.item
	for i == 0 && shelf < highest {
		shelf++
		i = s.first[shelf]
	}
	*c = cursor{shelf, i}
	if i == 0 || shelf > highest {
		return mapping.NoSlot
	}
	return s.items[i].frame
}

func (s *shelves) skip(c *cursor) { c.item = s.items[c.item].next }
