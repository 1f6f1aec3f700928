package bufpool

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/policy"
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
	for _, slot := range p.hottestFirst(len(p.frames())) {
		if f := p.frame(slot); f.state().has(valid) {
			if k, ok := p.keyOf(f); ok {
				keys = append(keys, k)
			}
		}
	}
	if err := reflog.WriteDump(w, p.pageSize, keys); err != nil {
		return fmt.Errorf("bufpool: writing the dump: %w", err)
	}
	return nil
}

// hottestFirst sorts the first so many frames. Ties go to the lower number, and pages
// that cannot be evicted now count as the hottest.
func (p *Pool[K]) hottestFirst(frames int) []mapping.Slot {
	const heats = math.MaxUint8 + 3
	var byHeat [heats][]mapping.Slot
	for slot := range mapping.Slot(frames) {
		heat := 0
		if s := p.frame(slot).state(); s.has(valid) && s.has(pinBits|writeFailed) {
			heat = heats - 1
		} else if s.has(mapped) {
			heat = 1 + int(p.policy.Heat(slot))
		}
		byHeat[heats-1-heat] = append(byHeat[heats-1-heat], slot)
	}
	return slices.Concat(byHeat[:]...)
}

// Prewarm reads the pages that a Dump listed, and returns when it has. It fills the frames
// that are empty with the hottest, and evicts nothing, so the pool may be in use meanwhile
// and of another size or policy. It reads in runs, as many at a time as a Flush writes,
// and skips a page that cannot be read. The pages count as fetched, and Stats.Cached
// shows how many have come.
//
// A dump that is cut short, or of another key type, is an error, and nothing is read.
func (p *Pool[K]) Prewarm(ctx context.Context, dump io.Reader) error {
	if err := p.stopped(ctx); err != nil {
		return err
	}
	keys, err := reflog.ReadDump[K](dump)
	if err != nil {
		return fmt.Errorf("bufpool: reading the dump: %w", err)
	}
	return p.untilClose(ctx, func(ctx context.Context) error {
		// Pages that cannot be read leave their frames to the next hottest.
		for len(keys) > 0 && ctx.Err() == nil {
			n := min(p.freelist.empty.len(), len(keys))
			if n == 0 {
				break
			}
			p.prewarm(ctx, keys[:n])
			keys = keys[n:]
		}
		return ctx.Err()
	})
}

func (p *Pool[K]) prewarm(ctx context.Context, keys []K) {
	pages := make([]keyedFrame[K], len(keys))
	for i, k := range keys {
		pages[i].key = k
	}
	runs := p.sortIntoRuns(pages)
	var taken atomic.Int64
	together(min(p.flushWorkers(), len(runs)), func() {
		for i := taken.Add(1) - 1; i < int64(len(runs)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
			// A run that fails may have only one page to blame.
			if run := runs[i]; !p.prewarmRun(ctx, run) && len(run) > 1 {
				for j := range run {
					p.prewarmRun(ctx, run[j:j+1])
				}
			}
		}
	})
}

// prewarmRun reports whether it has read every page that it found a frame for.
func (p *Pool[K]) prewarmRun(ctx context.Context, run []keyedFrame[K]) bool {
	var frames []*frame
	for _, page := range run {
		k := page.key
		if _, found := p.mapper.Lookup(k); found || p.conflicts(k) != nil || p.frameQueue.starved.Load() > 0 {
			continue
		}
		if f := p.claimEmpty(); f != nil && p.insert(f, k) {
			p.policy.Admit(f.slot, policy.Hash(f.key), policy.Demanded)
			p.publish(f, k, toPrewarm)
			p.curve.prewarm(f)
			frames = append(frames, f)
		}
	}
	read := p.readRuns(ctx, frames)
	p.counts.mine().misses.Add(int64(read))
	return read == len(frames)
}
