package replay

// UnassignedReads counts the references that look like pieces of parallel scans, and
// that could not be put together into whole ones. The postgres policy gives them no ring.
func (t *Trace) UnassignedReads() (reads int64) {
	for _, r := range t.scans().runs {
		// A range of an index is read in order, whereas workers overtake one another.
		const seldom = 32
		if r.tableSize == 0 && r.late*seldom > r.events {
			reads += int64(r.events)
		}
	}
	return reads
}

// SharedReads estimates the reads that the trace lacks because scans of one table kept
// step, so that one read a page for all. A tracer slows scans, which brings them together.
//
// It is the blocks that clients scanned, less those that were read. Parallel workers divide
// a scan and share nothing, so they must not count as clients. A worker is known by
// starting with a scan, and by going round a table only once.
func (t *Trace) SharedReads() int64 {
	if t.Clients == nil {
		return 0
	}
	const (
		firstUserOID = 16384 // Every process starts by reading the catalogs.
		largestTeam  = 5     // a leader, and twice the default number of workers
	)
	s := t.scans()
	scanned, lookups := map[uint32]bool{}, map[uint32]int{} // lookups before the first scan
	for at, client := range t.Clients {
		switch {
		case t.Tags[t.Refs[at]].Relation < firstUserOID || scanned[client]:
		case s.of[at] != 0:
			scanned[client] = true
		default:
			lookups[client]++
		}
	}
	blocks, sizes := map[scanner]int64{}, map[uint32]int64{}
	var read, byAll, byClients int64
	for _, r := range s.runs[1 : 1+s.processRuns] {
		blocks[scanner{r.client, r.fork}] += r.length
		sizes[r.fork] = max(sizes[r.fork], r.tableSize)
		read, byAll = read+int64(r.events), byAll+r.length
	}
	for who, n := range blocks {
		if lookups[who.client] >= 4*runLength || 2*n > 3*sizes[who.fork] {
			byClients += n
		}
	}
	return max(0, max(byClients, byAll/largestTeam)-read)
}
