package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/Yiling-J/theine-go"
	"github.com/maypok86/otter/v2"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A replayer counts a trace's misses, from a cold start, in a cache of so many pages.
type replayer struct {
	name string
	play func(ctx context.Context, refs []uint64, frames int) (misses int, err error)
}

// The first is the one that the others are compared with.
var replayers = []replayer{
	{"Clock", throughPool(bufpool.Clock, false)},
	{"Clock, background writer", throughPool(bufpool.Clock, true)},
	{"Adaptive", throughPool(bufpool.Adaptive, false)},
	{"Adaptive, background writer", throughPool(bufpool.Adaptive, true)},
	{"otter", throughOtter},
	{"theine", throughTheine},
}

// cacheSizes is 1, 5, 10, 25 and 50% of a trace's pages, and at least 64.
func cacheSizes(refs []uint64) (sizes []int) {
	pages := len(slices.Compact(slices.Sorted(slices.Values(refs))))
	for _, percent := range []int{1, 5, 10, 25, 50} {
		sizes = append(sizes, max(pages*percent/100, 64))
	}
	return slices.Compact(sizes)
}

// replacement plays every trace at every size through every cache.
func replacement(b *bench) error {
	traces, err := b.pageTraces()
	if err != nil {
		return err
	}
	var cells []string
	overClock := make([][]float64, len(replayers))
	for _, trace := range traces {
		sizes := cacheSizes(trace.refs)
		b.heading("misses, "+trace.name, sizes)
		var clock []float64
		for i, r := range replayers {
			var row []float64
			for _, frames := range sizes {
				misses, err := r.play(b.ctx, trace.refs, frames)
				if err == nil {
					err = b.ctx.Err()
				}
				if err != nil {
					return fmt.Errorf("%s on %s: %w", r.name, trace.name, err)
				}
				row = append(row, float64(misses))
			}
			b.line(r.name, "%.0f", row...)
			if i == 0 {
				clock = row
			}
			for j := range row {
				overClock[i] = append(overClock[i], row[j]/clock[j])
			}
		}
		for _, frames := range sizes {
			cells = append(cells, fmt.Sprintf("%s at %d", trace.name, frames))
		}
	}

	b.printf("\n%-48s%10s%10s\n", fmt.Sprintf("misses over Clock's, %d cells", len(cells)), "mean", "worst")
	for i, r := range replayers[1:] {
		ratios := overClock[i+1]
		worst := slices.Max(ratios)
		b.printf("  %-46s%10.3f%10.3f   %s\n", r.name, measure.GeoMean(ratios...), worst, cells[slices.Index(ratios, worst)])
	}
	return nil
}

// fetchStamped fetches a page and checks that it begins with its number.
func fetchStamped(ctx context.Context, pool *bufpool.Pool[uint64], n uint64) error {
	return pool.View(ctx, n, func(page []byte) error {
		if got := binary.LittleEndian.Uint64(page); got != n {
			return fmt.Errorf("the pool served page %d for page %d", got, n)
		}
		return nil
	})
}

func throughPool(policy bufpool.Policy, writer bool) func(context.Context, []uint64, int) (int, error) {
	return func(ctx context.Context, refs []uint64, frames int) (int, error) {
		pool, err := bufpool.New(bufpool.Config[uint64]{
			Frames: frames, PageSize: 64, Store: numberedPages{}, Policy: policy, NoBackgroundWriter: !writer,
		})
		if err != nil {
			return 0, err
		}
		defer func() { _ = pool.Close() }() // Nothing is dirty.
		for _, n := range refs {
			if err := fetchStamped(ctx, pool, n); err != nil {
				return 0, err
			}
		}
		return int(pool.Stats().Misses), nil
	}
}

// The peers do their housekeeping later, on another goroutine. Unless they are
// drained after each call they drop reads, and hold more than their size.

func throughOtter(_ context.Context, refs []uint64, frames int) (misses int, err error) {
	cache, err := otter.New(&otter.Options[uint64, struct{}]{MaximumSize: frames, Executor: func(work func()) { work() }})
	if err != nil {
		return 0, err
	}
	defer cache.StopAllGoroutines()
	for _, n := range refs {
		if _, ok := cache.GetIfPresent(n); !ok {
			misses++
			cache.Set(n, struct{}{})
		}
		cache.CleanUp()
	}
	return misses, nil
}

func throughTheine(_ context.Context, refs []uint64, frames int) (misses int, err error) {
	cache, err := theine.NewBuilder[uint64, struct{}](int64(frames)).Build()
	if err != nil {
		return 0, err
	}
	defer cache.Close()
	for _, n := range refs {
		if _, ok := cache.Get(n); !ok {
			misses++
			cache.Set(n, struct{}{}, 1)
			cache.Wait() // It waits for writes only: a hit leaves nothing to wait for.
		}
	}
	return misses, nil
}
