package replay

// A processRun is one process's references to a fork for as long as their blocks rise,
// once round the fork at most. Where a trace names its processes, these tell apart the
// scans of a table that run at once, which the blocks alone do not. Each parallel worker
// makes its own, as it has its own ring.
//
// It may skip blocks that other processes read: its fellow workers, or a synchronised
// scan whose reads are its hits. If it skips many that nobody reads it is a bitmap scan,
// which has no ring.
type processRun struct {
	run
	first uint32 // its first event
	began uint32 // its fork's clock then
	// Of the blocks that it skipped, those that others have read since it began, and the rest.
	shared, unread int64
}

// A scanner is one process in one fork.
type scanner struct{ client, fork uint32 }

type processFinder struct {
	*scanFinder
	readAt []uint32 // by place: its latest event
}

// findRuns keeps each processRun that is a scan, or a worker's part of one.
func (f processFinder) findRuns() {
	var open []processRun
	indexOf, clocks := map[scanner]int{}, make([]uint32, len(f.forks))
	for at, page := range f.trace.Refs {
		if !f.trace.Kind(at).CanMiss() {
			continue
		}
		event, i := uint32(at), f.placeOf[page]
		who := scanner{f.trace.Clients[at], f.places[i].fork}
		clocks[who.fork]++
		n, known := indexOf[who]
		if !known {
			n, indexOf[who], open = len(open), len(open), append(open, processRun{})
		}
		c := &open[n]
		if known && f.step(c, i, clocks[who.fork]) {
			f.previous[event] = c.last
		} else {
			f.keepIfScan(c)
			*c = processRun{run: run{length: 1, anchored: f.nearStart(i), client: who.client, fork: who.fork}, first: event, began: clocks[who.fork]}
		}
		c.events++
		c.front, c.last, f.readAt[i] = i, event, event
	}
	for n := range open {
		f.keepIfScan(&open[n])
	}
}

// step extends a processRun to the place i, and reports whether it could.
func (f processFinder) step(c *processRun, i, now uint32) bool {
	blocks, slack, wraps := f.distance(c.front, i), f.slack(i), i < c.front
	// Random references make many short runs, so only a long one has every skipped block checked.
	long, gap := c.events >= runLength, blocks
	if wraps && long {
		gap = f.distance(f.extentOf(i).first, i)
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

// keepIfScan adds a processRun that has ended to the runs, if it looks like a scan.
func (f processFinder) keepIfScan(c *processRun) {
	// Some blocks of a real scan count as unread: a worker may skip them before its
	// fellows read them, and a trace of system calls lacks those that were hits.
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
