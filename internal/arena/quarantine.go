package arena

import (
	"sync"

	"github.com/bufmap/bufmap/internal/memlimit"
)

// A quarantine keeps the last few dead regions mapped, with no memory behind
// them. A slice that was kept of one, against the rules, then neither faults nor
// reaches another pool's pages.
type quarantine struct {
	mu      sync.Mutex
	regions [][]byte // the oldest first
	bytes   uint64
}

const (
	maxQuarantined = 4
	// Where mappings count against a limit, written or not, a quarantine takes no
	// more than one part in so many.
	quarantineShare = 16
)

// There are two, so that the collector does not cut short the pages' time.
var closedPages, collectedArrays quarantine

func (q *quarantine) add(r *region) {
	r.truncate()
	sysRetire(r.bytes[:r.committed])
	room := memlimit.Mappable() / quarantineShare
	q.mu.Lock()
	defer q.mu.Unlock()
	q.regions, q.bytes = append(q.regions, r.bytes), q.bytes+uint64(len(r.bytes))
	q.trim(room)
}

func (q *quarantine) empty() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.trim(0)
}

func (q *quarantine) trim(room uint64) {
	for len(q.regions) > maxQuarantined || q.bytes > room {
		oldest := q.regions[0]
		sysUnmap(oldest)
		q.regions, q.bytes = q.regions[1:], q.bytes-uint64(len(oldest))
	}
}
