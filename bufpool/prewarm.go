package bufpool

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/background"
	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/reflog"
	"github.com/bufmap/bufmap/mapping"
)

// Dump writes the keys of the cached pages, hottest first, for Prewarm to read after a
// restart. The pool may be in use meanwhile, and is not held up by a slow w. Call it
// before Close, after which it returns [ErrClosed].
func (p *Pool[K]) Dump(w io.Writer) error {
	if p.closing.begun.Load() {
		return ErrClosed
	}
	var keys []K
	for _, slot := range p.hottestFirst(len(p.table.All())) {
		if k, s := p.look(slot); s.Has(frames.Valid) {
			keys = append(keys, k)
		}
	}
	if err := reflog.WriteDump(w, p.config.PageSize, keys); err != nil {
		return fmt.Errorf("bufpool: writing the dump: %w", err)
	}
	return nil
}

// hottestFirst sorts the first n frames. Ties go to the lower number, and pages
// that cannot be evicted now count as the hottest.
func (p *Pool[K]) hottestFirst(n int) []mapping.Slot {
	const heats = math.MaxUint8 + 3
	var byHeat [heats][]mapping.Slot
	for slot := range mapping.Slot(n) {
		heat := 0
		if s := p.table.At(slot).State(); s.Has(frames.Valid) && s.Has(frames.Pinned|frames.WriteFailed) {
			heat = heats - 1
		} else if s.Has(frames.Mapped) {
			heat = 1 + int(p.policy.Heat(slot))
		}
		byHeat[heats-1-heat] = append(byHeat[heats-1-heat], slot)
	}
	return slices.Concat(byHeat[:]...)
}

// Prewarm reads the pages that a Dump listed, and returns when it has. It fills the frames
// that are empty with the hottest, and evicts nothing, so the pool may be in use meanwhile
// and of another size or policy. It reads in runs, as many at a time as a Flush writes. The
// pages count as fetched, and Stats.Cached shows how many have come.
//
// It skips a page that cannot be read, and goes on to the next hottest, up to twice as many as
// the pool has frames. If it can read none at all, it soon gives up and returns the store's error.
// A dump that is cut short, or of another key type, is an error, and nothing is read.
func (p *Pool[K]) Prewarm(ctx context.Context, dump io.Reader) error {
	if err := p.stopped(ctx); err != nil {
		return err
	}
	keys, err := reflog.ReadDump[K](ctx, dump, 2*p.table.Size())
	if err != nil {
		return fmt.Errorf("bufpool: reading the dump: %w", err)
	}
	return p.untilClose(ctx, func(ctx context.Context) error { return p.prewarm(ctx, keys) })
}

const (
	// Each round reads a page for each empty frame. The later ones make up for those that failed.
	prewarmRounds = 8
	// If the first runs fail, and then so many pages from all over, the store is taken for dead.
	trialPages = 32
)

func (p *Pool[K]) prewarm(ctx context.Context, keys []K) error {
	var hasRead atomic.Bool
	var failure atomic.Pointer[error]
	// read reports whether it has read every page that it found a frame for.
	read := func(keys []K) bool {
		begun := p.beginReads(slices.Concat(p.queueReads(ctx, request[K]{kind: forPrewarm}, keys)...))
		err := p.finishReads(ctx, forPrewarm, begun)
		if err != nil {
			failure.CompareAndSwap(nil, &err)
		}
		hasRead.CompareAndSwap(false, err == nil && len(begun) > 0)
		return err == nil
	}
	for range prewarmRounds {
		keys = slices.DeleteFunc(keys, p.has)
		stats := p.Stats()
		hottest := keys[:min(int(max(stats.Frames-stats.Cached, 0)), len(keys))]
		keys = keys[len(hottest):]
		slices.SortFunc(hottest, p.order.Compare)
		runs := key.Runs(p.order, hottest, func(k K) K { return k }, p.longestRun)
		if len(hottest) >= trialPages && !hasRead.Load() {
			background.ForEach(ctx, runs[:min(len(runs), p.workers)], p.workers, nil, func(run []K) { read(run) })
			parts := slices.Collect(slices.Chunk(hottest, len(hottest)/trialPages))
			background.ForEach(ctx, parts, p.workers, nil, func(part []K) { _ = hasRead.Load() || read(part[:1]) })
			if !hasRead.Load() {
				break
			}
		}
		background.ForEach(ctx, runs, p.workers, nil, func(run []K) {
			if !read(run) && len(run) > 1 {
				for i := range run { // One page may be to blame.
					read(run[i : i+1])
				}
			}
		})
	}
	if failure.Load() != nil && !hasRead.Load() && ctx.Err() == nil {
		return *failure.Load()
	}
	return ctx.Err()
}
