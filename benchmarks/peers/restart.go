package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/measure"
)

// restartWindow is how many poolfuls of references are counted after a restart.
const restartWindow = 4

// restarts stops the default pool at several points of each trace, and counts the misses
// that come next: with no restart, after a cold one, and after Dump and Prewarm.
func restarts(b *bench) error {
	traces, err := b.pageTraces()
	if err != nil {
		return err
	}
	var allCold, allWarm []float64
	for _, trace := range traces {
		var sizes []int
		var cold, warm []float64
		for _, frames := range cacheSizes(trace.refs) {
			if restartWindow*frames > len(trace.refs)/2 {
				continue
			}
			misses, err := restartMisses(b.ctx, trace.refs, frames)
			if err != nil {
				return fmt.Errorf("%s: %w", trace.name, err)
			}
			sizes = append(sizes, frames)
			cold, warm = append(cold, misses.cold/max(misses.none, 1)), append(warm, max(misses.warm, 1)/max(misses.none, 1))
		}
		b.heading("misses over no restart's, "+trace.name, sizes)
		b.line("cold", "%.2f", cold...)
		b.line("Prewarm", "%.2f", warm...)
		allCold, allWarm = append(allCold, cold...), append(allWarm, warm...)
	}
	b.printf("\nmean of %d cells: cold %.3f, Prewarm %.3f\n", len(allCold), measure.GeoMean(allCold...), measure.GeoMean(allWarm...))
	return nil
}

type restartCounts struct{ none, cold, warm float64 }

// restartMisses adds up to eight restarts, spread over the trace's second half.
func restartMisses(ctx context.Context, refs []uint64, frames int) (misses restartCounts, err error) {
	const mostRestarts = 8
	newPool := func() *bufpool.Pool[uint64] {
		return must(bufpool.New(bufpool.Config[uint64]{Frames: frames, PageSize: 64, Store: numberedPages{}}))
	}
	play := func(pool *bufpool.Pool[uint64], refs []uint64) float64 {
		before := pool.Stats().Misses
		for i := 0; i < len(refs) && err == nil; i++ {
			err = fetchStamped(ctx, pool, refs[i])
		}
		return float64(pool.Stats().Misses - before)
	}
	running, played, window := newPool(), 0, restartWindow*frames
	for at := len(refs) / 2; at+window <= len(refs) && err == nil; at += max(window, len(refs)/2/mostRestarts) {
		play(running, refs[played:at])
		var dump bytes.Buffer
		cold, warm := newPool(), newPool()
		err = errors.Join(err, running.Dump(&dump), warm.Prewarm(ctx, &dump))
		played = at + window
		misses.none += play(running, refs[at:played])
		misses.cold += play(cold, refs[at:played])
		misses.warm += play(warm, refs[at:played])
		err = errors.Join(err, cold.Close(), warm.Close())
	}
	return misses, errors.Join(err, running.Close())
}
