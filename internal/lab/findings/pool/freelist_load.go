package pool

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// The thread had 98 GB of data, all in memory, and a pool of 32 GB.
const (
	freelistFrames   = 2048
	freelistPages    = 3 * freelistFrames
	freelistPageSize = 8192
	freelistWarmth   = 3
	// Half of the fetches go to this many pages, as an index's upper levels.
	freelistHotPages = freelistFrames / 16
)

// A freelistDisk stands for the kernel's page cache: a read is a copy. Each page
// starts with its number.
type freelistDisk [][freelistPageSize]byte

// A freelistRig is a warm pool over a disk of its own.
type freelistRig struct {
	*readOnlyPool
	name string
	seed uint64
	// turns gives each goroutine's turn a random sequence of its own.
	turns atomic.Uint64

	mu     sync.Mutex
	counts fetchCounts // of the present race
}

func newFreelistRig(name string, seed uint64, hasWriter bool) (*freelistRig, error) {
	disk := make(freelistDisk, freelistPages)
	for n := range disk {
		// A page that was never touched would be the kernel's one page of zeros.
		disk[n][freelistPageSize-1] = 1
		binary.LittleEndian.PutUint32(disk[n][:], uint32(n))
	}
	pool, err := newReadOnlyPool(disk)
	if err != nil {
		return nil, err
	}
	for i := range uint32(freelistWarmth * freelistFrames) {
		pool.table.Unpin(pool.fetch(i%freelistFrames, new(fetchCounts)))
	}
	pool.hasWriter = hasWriter // only now, so that both pools start alike
	return &freelistRig{readOnlyPool: pool, name: name, seed: seed}, nil
}

// turn makes one goroutine's reads.
func (r *freelistRig) turn(_, reads int) error {
	var counts fetchCounts
	var random rand.PCG // on this goroutine's stack
	random.Seed(r.seed, r.turns.Add(1))
	for i := range reads {
		n := uint32(random.Uint64() % [2]uint64{freelistPages, freelistHotPages}[i%2])
		f := r.fetch(n, &counts)
		got := binary.LittleEndian.Uint32(r.table.Page(f.Slot))
		r.table.Unpin(f)
		if got != n {
			return fmt.Errorf("asked for page %d and got page %d", n, got)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts.hits += counts.hits
	r.counts.misses += counts.misses
	r.counts.swept += counts.swept
	return nil
}

// entrant begins a race.
func (r *freelistRig) entrant(goroutines int) findings.Entrant {
	r.counts = fetchCounts{}
	return findings.Entrant{
		Contestant: measure.Contestant{Name: r.name, Run: measure.Parallel(goroutines, r.turn)},
		Counts: func() []report.Count {
			return []report.Count{
				{Key: "hits_per_miss", Value: r.perMiss(r.counts.hits)},
				{Key: "swept_per_miss", Value: r.perMiss(r.counts.swept)},
			}
		},
	}
}

func (r *freelistRig) perMiss(count int) float64 {
	return float64(count) / float64(max(1, r.counts.misses))
}

func (r *freelistRig) result(t measure.Timing) freelistResult {
	return freelistResult{t, r.perMiss(r.counts.swept)}
}
