package pool

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/bufmap/bufmap/bufpool"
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
	// One fetch in this many changes its page, where any do.
	freelistChangeEvery = 4
)

// A freelistDisk stands for the kernel's page cache: an I/O is a copy. Each page
// starts with its number.
type freelistDisk [][freelistPageSize]byte

func (d freelistDisk) ReadPage(_ context.Context, n uint32, page []byte) error {
	copy(page, d[n][:])
	return nil
}

func (d freelistDisk) WritePage(_ context.Context, n uint32, page []byte) error {
	copy(d[n][:], page)
	return nil
}

func (freelistDisk) Sync(context.Context) error { return nil }

// A freelistRig is a warm pool over a disk of its own.
type freelistRig struct {
	lab  *findings.Lab
	name string
	pool *bufpool.Pool[uint32]
	// unpin lets go of the page that keeps the writer awake.
	unpin func()
	// start is the pool's counts when the present race began.
	start bufpool.Stats
	// turns gives each goroutine's turn a random sequence of its own.
	turns atomic.Uint64
}

// newFreelistRig returns a rig that must be closed, even with an error.
func newFreelistRig(l *findings.Lab, name string, writer bool) (r *freelistRig, err error) {
	disk := make(freelistDisk, freelistPages+1)
	for n := range disk {
		// A page that was never touched would be the kernel's one page of zeros.
		disk[n][freelistPageSize-1] = 1
		binary.LittleEndian.PutUint32(disk[n][:], uint32(n))
	}
	r = &freelistRig{lab: l, name: name}
	r.pool, err = bufpool.New(bufpool.Config[uint32]{
		Frames: freelistFrames, PageSize: freelistPageSize, Store: disk, NoBackgroundWriter: !writer, Policy: bufpool.Clock,
	})
	for i := 0; i < freelistWarmth*freelistFrames && err == nil; i++ {
		err = r.fetch(uint32(i%freelistFrames), false)
	}
	if err != nil {
		return r, err
	}
	return r, r.pinADirtyPage()
}

// pinADirtyPage makes the writer fill the freelist during reads, as the thread's did.
// Ours sleeps while no page is dirty, and never writes one that is pinned.
func (r *freelistRig) pinADirtyPage() error {
	page, err := r.pool.Get(r.lab.Ctx, freelistPages)
	if err != nil {
		return err
	}
	page.Lock()
	page.MarkDirty(0)
	page.Unlock()
	r.unpin = page.Release
	return nil
}

func (r *freelistRig) close() error {
	if r.unpin != nil {
		r.unpin()
	}
	if r.pool == nil {
		return nil
	}
	return r.pool.Close()
}

func (r *freelistRig) fetch(n uint32, change bool) error {
	page, err := r.pool.Get(r.lab.Ctx, n)
	if err != nil {
		return err
	}
	defer page.Release()
	if change {
		page.Lock()
		page.Bytes()[freelistPageSize-1]++
		page.MarkDirty(0)
		page.Unlock()
	}
	page.RLock()
	defer page.RUnlock()
	if got := binary.LittleEndian.Uint32(page.Bytes()); got != n {
		return fmt.Errorf("asked for page %d and got page %d", n, got)
	}
	return nil
}

// entrant begins a race.
func (r *freelistRig) entrant(goroutines int, changing bool) findings.Entrant {
	r.start = r.pool.Stats()
	run := measure.Parallel(goroutines, func(_, n int) error {
		var random rand.PCG // on this goroutine's stack
		random.Seed(r.lab.Seed, r.turns.Add(1))
		for i := range n {
			pages := [2]uint64{freelistPages, freelistHotPages}[i%2]
			if err := r.fetch(uint32(random.Uint64()%pages), changing && i%freelistChangeEvery == 0); err != nil {
				return err
			}
		}
		return nil
	})
	return findings.Entrant{Contestant: measure.Contestant{Name: r.name, Run: run}, Counts: func() []report.Count {
		return []report.Count{
			{Key: "hits_per_miss", Value: r.perMiss(func(s bufpool.Stats) int64 { return s.Hits })},
			{Key: "swept_per_miss", Value: r.sweptPerMiss()},
			{Key: "own_writes_per_miss", Value: r.perMiss(func(s bufpool.Stats) int64 { return s.EvictionWrites })},
		}
	}}
}

// perMiss returns a count's growth in the present race, over that of the misses.
func (r *freelistRig) perMiss(count func(bufpool.Stats) int64) float64 {
	now := r.pool.Stats()
	return float64(count(now)-count(r.start)) / float64(max(1, now.Misses-r.start.Misses))
}

func (r *freelistRig) sweptPerMiss() float64 {
	return r.perMiss(func(s bufpool.Stats) int64 { return s.Swept })
}

func (r *freelistRig) result(t measure.Timing) freelistResult {
	return freelistResult{t, r.sweptPerMiss()}
}
