package replay

import "github.com/bufmap/bufmap/internal/lab/trace"

// ScanDoubts counts the reads that the postgres policy may get wrong because scans of
// one table ran at once.
type ScanDoubts struct {
	// Hidden is the reads that the trace lacks, since scans kept step and one read a
	// page for all. A tracer slows scans down, and so brings them together.
	Hidden int64
	// Tangled is the reads that look like parts of parallel scans, and make no whole one.
	Tangled int64
}

// ScanDoubts estimates them.
func (t *Trace) ScanDoubts() ScanDoubts {
	s := t.scans()
	d := ScanDoubts{Hidden: s.hiddenReads(t.Trace)}
	for _, r := range s.runs {
		// A range of an index is read in order, where workers overtake one another.
		const seldom = 32
		if r.tableSize == 0 && r.late*seldom > r.events {
			d.Tangled += int64(r.events)
		}
	}
	return d
}

// hiddenReads sets the blocks that clients scanned against those that were read. A
// parallel worker is no client: it starts with a scan, and goes round a table once.
func (s scans) hiddenReads(t *trace.Trace) int64 {
	if t.Clients == nil {
		return 0
	}
	const (
		firstUserOID = 16384 // Every process starts by reading the catalogs.
		largestTeam  = 5     // a leader, and twice the default number of workers
	)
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
	type scanner struct{ client, fork uint32 }
	blocks, sizes := map[scanner]int64{}, map[uint32]int64{}
	var read, byAll, byClients int64
	for _, r := range s.runs[1 : 1+s.climbs] {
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
