package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/pagefile"
)

// This file has the loads whose evictions must write. Each runs on the default pool.

const (
	maxIdleStoreFrames = 4096
	maxPwriteFrames    = 8192
)

var oneAndTwo = []int{1, 2} // goroutines

// A changingLoad fetches pages uniformly from eight times as many as there are frames.
type changingLoad struct {
	name        string
	changeOneIn int // or none, if 0
	fetch       func(goroutine int, n uint64, changing bool) error
}

// onPool reads by View, and changes by Get and Lock.
func (b *bench) onPool(name string, changeOneIn int, pool *bufpool.Pool[uint64]) changingLoad {
	return changingLoad{name, changeOneIn, func(_ int, n uint64, changing bool) error {
		if changing {
			return change(b.ctx, pool, n, func() {})
		}
		return fetchStamped(b.ctx, pool, n)
	}}
}

// raceLoads prints the first load's time over the second's.
func (b *bench) raceLoads(title string, frames int, first, second changingLoad) error {
	var turns atomic.Uint64 // gives each goroutine's turn a random sequence of its own
	contestant := func(l changingLoad, goroutines int) measure.Contestant {
		pages := uint64(preadPerFrame * frames)
		return measure.Contestant{Name: l.name, WarmUp: 2 * int(pages), Run: measure.Parallel(goroutines, func(g, n int) (err error) {
			var random rand.PCG
			random.Seed(b.timing.Seed, turns.Add(1))
			for i := 0; i < n && err == nil; i++ {
				r := random.Uint64()
				err = l.fetch(g, r>>32*pages>>32, l.changeOneIn > 0 && uint32(r)%uint32(l.changeOneIn) == 0)
			}
			return err
		})}
	}
	g, err := b.grid(title+", by goroutines", oneAndTwo, func(goroutines int) ([]measure.Contestant, error) {
		return []measure.Contestant{contestant(first, goroutines), contestant(second, goroutines)}, nil
	})
	if err == nil {
		g.over(first.name, second.name)
	}
	return err
}

// missesBesideChanges shows what a few dirty pages cost all misses. The store does nothing,
// and the pages are tiny, so the time is the pool's own.
func missesBesideChanges(b *bench) error {
	c := bufpool.Config[uint64]{Frames: min(slices.Max(b.sizes), maxIdleStoreFrames), PageSize: 64, Store: numberedPages{}}
	changed, clean := must(bufpool.New(c)), must(bufpool.New(c))
	err := b.raceLoads("fetch with no I/O", c.Frames, b.onPool("1 change in 1,000", 1000, changed), b.onPool("no change", 0, clean))
	return errors.Join(err, changed.Close(), clean.Close())
}

// pwrites races the pool against reading each page, and writing each that is changed, with no
// pool at all. Each has a file of its own, which the kernel has cached.
func pwrites(b *bench) (err error) {
	const changeOneIn = 4
	dir, err := os.MkdirTemp("", "peers")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	frames := min(slices.Max(b.sizes), maxPwriteFrames)
	barePath, poolPath, pages := filepath.Join(dir, "bare"), filepath.Join(dir, "pool"), uint64(preadPerFrame*frames)
	if err := errors.Join(writeStamped(barePath, pages), writeStamped(poolPath, pages)); err != nil {
		return err
	}
	bare, err := openBare(barePath, false)
	if err != nil {
		b.printf("\nwrites of %s are left out: %v\n", barePath, err)
		return nil
	}
	defer func() { err = errors.Join(err, bare.Close()) }()
	store, err := pagefile.Open(pagefile.Config{Path: poolPath, PageSize: fetchPageSize})
	if err != nil {
		return err
	}
	pool := must(bufpool.New(bufpool.Config[uint64]{Frames: frames, Store: store, Runs: store}))
	buffers := make([][fetchPageSize]byte, slices.Max(oneAndTwo))
	err = b.raceLoads("1 change in 4, cached file", frames, b.onPool("pool", changeOneIn, pool),
		changingLoad{"pread, pwrite", changeOneIn, func(g int, n uint64, changing bool) error {
			page, offset := buffers[g][:], int64(n)*fetchPageSize
			if err := checkStamp(page, n, bare.pread(page, offset)); err != nil || !changing {
				return err
			}
			return bare.pwrite(page, offset)
		}})
	return errors.Join(err, pool.Close(), store.Close())
}

// bulkLoads counts the pages in each write call while new pages are created in order. The
// count depends on when the background writer runs, so it too is a median of rounds.
func bulkLoads(b *bench) error {
	frames := min(slices.Max(b.sizes), maxIdleStoreFrames)
	b.heading("bulk load, pages a write call, by goroutines", oneAndTwo)
	for _, name := range []string{"pool", "ring"} {
		var medians []float64
		for _, goroutines := range oneAndTwo {
			counts := make([]float64, b.timing.Rounds)
			for round := range counts {
				var err error
				if counts[round], err = bulkLoad(b.ctx, frames, goroutines, name == "ring"); err != nil {
					return err
				}
			}
			medians = append(medians, measure.NewEstimate(counts).Median)
		}
		b.line(name, "%.1f", medians...)
	}
	return nil
}

// bulkLoad gives each goroutine a range of pages, and perhaps a ring. The count leaves out
// the writes of Close, which are no eviction's.
func bulkLoad(ctx context.Context, frames, goroutines int, byRing bool) (pagesPerCall float64, err error) {
	store := new(writeCounter)
	pool := must(bufpool.New(bufpool.Config[uint64]{Frames: frames, PageSize: fetchPageSize, Store: store, Runs: store}))
	created, err := measure.Parallel(goroutines, func(g, n int) error {
		create := pool.Create
		if byRing {
			create = must(pool.NewRing(0)).Create
		}
		for i := range n {
			page, err := create(ctx, uint64(g*n+i))
			if err != nil {
				return err
			}
			page.Release()
		}
		return nil
	})(preadPerFrame * frames)
	pagesPerCall = float64(store.pages.Load()) / float64(store.calls.Load())
	if err = errors.Join(err, pool.Close()); err == nil && store.pages.Load() < int64(created) {
		err = fmt.Errorf("%d pages were created, and only %d written", created, store.pages.Load())
	}
	return pagesPerCall, err
}

// A writeCounter is a store that counts what it is given, and keeps nothing.
type writeCounter struct {
	numberedPages
	calls, pages atomic.Int64
}

func (c *writeCounter) WritePage(ctx context.Context, n uint64, page []byte) error {
	return c.WritePages(ctx, n, [][]byte{page})
}

func (c *writeCounter) WritePages(_ context.Context, _ uint64, pages [][]byte) error {
	c.calls.Add(1)
	c.pages.Add(int64(len(pages)))
	return nil
}

func (*writeCounter) ReadPages(context.Context, uint64, [][]byte) error {
	return errors.New("a bulk load has nothing to read")
}
