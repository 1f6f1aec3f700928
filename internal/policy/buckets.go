package policy

import "github.com/bufmap/bufmap/mapping"

// rankBuckets is a bucket sort of one sweep's frames, with a list for each rank.
// Nothing is ever taken out of a bucket: cursors pass over what has gone stale.
type rankBuckets struct {
	first [int(rankNominated) + 1]uint16 // indexes of items; 0 ends a list
	items [1 + runLength*runsPerSweep]item
	n     uint16 // the last index in use
}

type item struct {
	frame mapping.Slot
	next  uint16
}

func (s *rankBuckets) clear() {
	clear(s.first[:])
	s.n = 0
}

// put makes the frame item n, in the given bucket.
func (s *rankBuckets) put(n uint16, frame mapping.Slot, r rank) {
	s.items[n] = item{frame, s.first[r]}
	s.first[r] = n
}

// A cursor is a place in the buckets.
type cursor struct {
	rank rank
	item uint16
}

func (s *rankBuckets) start() cursor { return cursor{0, s.first[0]} }

// peek returns the first frame at or after the cursor, or NoSlot if there is none
// of the given rank or lower.
func (s *rankBuckets) peek(c *cursor, highest rank) mapping.Slot {
	bucket, i := c.rank, c.item
	for i == 0 && bucket < highest {
		bucket++
		i = s.first[bucket]
	}
	*c = cursor{bucket, i}
	if i == 0 || bucket > highest {
		return mapping.NoSlot
	}
	return s.items[i].frame
}

func (s *rankBuckets) skip(c *cursor) { c.item = s.items[c.item].next }
