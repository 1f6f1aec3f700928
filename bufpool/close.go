package bufpool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/mapping"
)

// A closer is the state of Close.
type closer struct {
	mu    sync.Mutex // held through a Close
	begun atomic.Bool
	done  atomic.Bool // a Close has returned nil
	freed bool        // the arena is closed
}

// Close stops the background work, flushes, and gives the pages' memory back. It
// leaves the store open. From then on every call that has an error to return, but
// a drop, returns [ErrClosed], as may those under way. Once Close has returned nil, drops do too,
// and the pool never calls the store or the log again.
//
// If pages are still pinned Close returns [ErrLeakedPins], and writes them too
// unless they are locked. A fetch that was under way as Close began may count as a
// pin. A Close that fails keeps the pages that are pinned or
// dirty, and may be called again, after a Drop if need be. After one that
// succeeds, Close does nothing.
func (p *Pool[K]) Close() error {
	p.closing.mu.Lock()
	defer p.closing.mu.Unlock()
	if p.closing.done.Load() {
		return nil
	}
	if !p.closing.begun.Swap(true) {
		p.slowPath.Add(1)
	}
	p.table.WakeAll() // to those who wait for a frame
	p.background.Stop()
	ctx, never := context.Background(), func() error { return nil }
	var err error
	if !p.closing.freed {
		// Pins are counted before the flush: one released between the two could
		// otherwise hide a change that the flush had missed. The flush waits for no
		// lock, since a leaked one is never unlocked.
		leaks := p.closeFrames()
		b := p.newWriteBatch(everyLSN)
		b.lockWaits = p.background.Context
		if err = errors.Join(leaks, b.flush(ctx, p.dirtyPages(nil), 0)); err == nil {
			p.table.Close()
			p.policy.Close()
			p.closing.freed = true
		} else {
			p.releaseUnneeded()
		}
	}
	err = errors.Join(err, p.syncs.Sync(ctx, p.config.Store.Sync, never))
	p.closing.done.Store(err == nil)
	return err
}

// untilClose runs a caller's work as background work, which Close ends with ErrClosed.
func (p *Pool[K]) untilClose(ctx context.Context, work func(context.Context) error) error {
	if !p.background.Enter() {
		return ErrClosed
	}
	defer p.background.Leave()
	bound, cancel := p.background.Bind(ctx)
	defer cancel()
	err := work(bound)
	if err != nil && !interrupted(ctx, err) && interrupted(bound, err) {
		return ErrClosed
	}
	return err
}

// stopped returns the reason why a fetch should start nothing new, or nil.
func (p *Pool[K]) stopped(ctx context.Context) error {
	if p.closing.begun.Load() {
		return ErrClosed
	}
	return ctx.Err()
}

// closeFrames shuts each frame to new pins and views, and reports those that it has.
func (p *Pool[K]) closeFrames() error {
	all, held := p.table.All(), make(map[mapping.Slot]int)
	for i := range all {
		// A frame that has no bytes now will never have any, so its pins are those of
		// fetches that are to be refused.
		if s := all[i].Close(); s.Pins() > 0 && s.Has(frames.Valid|frames.Reading|frames.Dropped) {
			held[all[i].Slot] = s.Pins()
		}
	}
	for slot, views := range p.table.AllViews() {
		held[slot] += views
	}
	const maxNamed = 8
	var named []K
	pins := 0
	for _, slot := range slices.Sorted(maps.Keys(held)) {
		pins += held[slot]
		if f := p.table.At(slot); len(named) < maxNamed {
			p.table.Inspect(f, func(state) { named = append(named, p.keyOf(f)) })
		}
	}
	if len(held) == 0 {
		return nil
	}
	return fmt.Errorf("%w: pins: %d, pages: %d, among them %v", ErrLeakedPins, pins, len(held), named)
}

// releaseUnneeded gives back the memory of the frames that nobody can read again.
func (p *Pool[K]) releaseUnneeded() {
	all, views := p.table.All(), p.table.AllViews()
	from := 0
	for i := range all {
		if f := &all[i]; f.State().Has(frames.Pinned|frames.Dirty|frames.Writing) || views[f.Slot] > 0 {
			p.table.Release(from, i)
			from = i + 1
		}
	}
	p.table.Release(from, len(all))
}
