package policy

import "github.com/bufmap/bufmap/mapping"

// rankBuckets is a bucket sort of one sweep's frames, with a list for each rank.
// Nothing is ever taken out of a bucket: cursors pass over what has gone stale.
//
// Frame i of the sweep's run r is item (r+1)*runLength+i. Item 0 ends a list.
type rankBuckets struct {
	first [int(rankNominated) + 1]uint16
	next  [(1 + runsPerSweep) * runLength]uint16
	runs  [1 + runsPerSweep]mapping.Slot // the first frame of each
	nRuns int
}

func (b *rankBuckets) clear() {
	clear(b.first[:])
	b.nRuns = 0
}

// addRun puts the frames from the given one on in the buckets of their ranks.
//
//go:noinline
func (b *rankBuckets) addRun(from mapping.Slot, ranks []rank) {
	b.nRuns++
	b.runs[b.nRuns] = from
	item := uint16(b.nRuns * runLength)
	next := b.next[item:][:len(ranks)]
	for i, r := range ranks {
		next[i], b.first[r] = b.first[r], item+uint16(i)
	}
}

// A cursor is a place in the buckets.
type cursor struct {
	rank rank
	item uint16
}

func (b *rankBuckets) start() cursor { return cursor{0, b.first[0]} }

// peek returns the first frame at or after the cursor, or NoSlot if there is none.
func (b *rankBuckets) peek(c *cursor) mapping.Slot {
	r, item := c.rank, c.item
	for item == 0 && r < rankNominated {
		r++
		item = b.first[r]
	}
	*c = cursor{r, item}
	if item == 0 {
		return mapping.NoSlot
	}
	return b.runs[item/runLength] + mapping.Slot(item%runLength)
}

func (b *rankBuckets) skip(c *cursor) { c.item = b.next[c.item] }
