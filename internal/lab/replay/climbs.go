package replay

// A climb is one process's references to a fork for as long as they go up, for one
// lap at most. Where a trace names its processes, climbs tell apart the scans of a
// table that run at once, which their blocks alone do not. Each parallel worker makes
// a climb of its own, as it has a ring of its own.
//
// A climb may skip the blocks that other processes read: its fellow workers, or a
// scan that it keeps step with, whose reads are its hits. Blocks that nobody reads
// are the mark of a bitmap scan, which has no ring.
type climb struct {
	run
	first uint32 // its first event
	began uint32 // its fork's clock then
	// Of the blocks that it skipped, others had read shared since it began.
	shared, unread int64
}

type climbFinder struct {
	*scanFinder
	readAt []uint32 // by place: its latest event
}

// claimClimbs makes a run of each climb that is a scan or a worker's part of one.
func (f climbFinder) claimClimbs() {
	type climber struct{ client, fork uint32 }
	var climbs []climb
	indexOf, clocks := map[climber]int{}, make([]uint32, len(f.forks))
	for at, page := range f.trace.Refs {
		if !f.trace.Kind(at).CanMiss() {
			continue
		}
		event, i := uint32(at), f.placeOf[page]
		who := climber{f.trace.Clients[at], f.places[i].fork}
		clocks[who.fork]++
		n, known := indexOf[who]
		if !known {
			n, indexOf[who], climbs = len(climbs), len(climbs), append(climbs, climb{})
		}
		c := &climbs[n]
		if known && f.step(c, i, clocks[who.fork]) {
			f.previous[event] = c.last
		} else {
			f.claim(c)
			*c = climb{run: run{length: 1, anchored: f.nearStart(i), client: who.client, fork: who.fork}, first: event, began: clocks[who.fork]}
		}
		c.events++
		c.front, c.last, f.readAt[i] = i, event, event
	}
	for n := range climbs {
		f.claim(&climbs[n])
	}
}

// step takes a climb on to the place i, and reports whether it can go there.
func (f climbFinder) step(c *climb, i, now uint32) bool {
	blocks, slack, wraps := f.climb(c.front, i), f.slack(i), i < c.front
	// Short climbs come by luck and are many, so they are spared the look at each block.
	long, gap := c.events >= runLength, blocks
	if wraps && long {
		gap = f.climb(f.extentOf(i).first, i)
	}
	if gap > slack+int64(now-c.began) || c.length+blocks > f.size(i) {
		return false
	}
	if blocks > slack || long && blocks > 1 {
		shared, unread := int64(0), blocks-1
		for j := f.before(i); j != c.front; j = f.before(j) {
			switch {
			case f.readAt[j] > c.first:
				shared, unread = shared+1, unread-1
			case wraps && j > c.front && f.readAt[j] == 0: // The fork had not yet grown so far.
				unread--
			}
		}
		if unread > slack {
			return false
		}
		c.shared, c.unread = c.shared+shared, c.unread+unread
	}
	c.length += blocks
	c.anchored = c.anchored || wraps || i == f.extentOf(i).last
	return true
}

// claim makes a run of a climb that has ended, if it is one.
func (f climbFinder) claim(c *climb) {
	// A worker may be first past many of the others' blocks, and a trace of system
	// calls lacks the few that were hits.
	const fewOneIn = 16
	if c.events < 2*runLength || c.length < 2*runLength || c.unread > 2*c.shared+c.length/fewOneIn {
		return
	}
	switch size := f.size(c.front); {
	case c.shared > c.length/4 && (c.anchored || c.length > size/4):
		c.tableSize = size // However late a worker came, the scan is of the whole table.
	case c.anchored:
		c.tableSize = c.length
	default:
		return
	}
	for event, left := c.last, c.events; left > 0; event, left = f.previous[event], left-1 {
		f.of[event] = uint32(len(f.runs))
	}
	f.runs = append(f.runs, c.run)
}
