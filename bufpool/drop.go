package bufpool

import (
	"context"
	"iter"

	"github.com/bufmap/bufmap/internal/misscurve"
	"github.com/bufmap/bufmap/internal/reflog"
	"github.com/bufmap/bufmap/mapping"
)

// Drop makes the pool forget the page, if it has it, and discards its changes.
// It does not touch the store. When it returns nil no read or write of the page
// is in flight and none will start, until the key is fetched again. A fetch that
// is under way but has no frame yet counts as a later one.
//
// Drop does not wait for pins. Their holders keep the old bytes, which are never
// written, and a fetch that is waiting for the page gets [ErrDropped]. If ctx
// ends first the page is dropped all the same, but its I/O may be in flight.
//
// It works after a Close that failed, to be rid of a page that cannot be written.
func (p *Pool[K]) Drop(ctx context.Context, k K) error {
	return p.dropAll(ctx, func(yield func(K) bool) { yield(k) })
}

// DropFunc drops every page whose key matches, as Drop does. It visits every
// frame, and holds nothing while it calls match.
//
// Call it before removing or truncating a file, once fetches of those pages have
// stopped. A Get that is still under way may read the old bytes after the drop:
// if there can be one, drop again when the file is gone, before its keys are
// reused.
func (p *Pool[K]) DropFunc(ctx context.Context, match func(K) bool) error {
	return p.dropAll(ctx, func(yield func(K) bool) {
		// A shrink moves pages to lower frames, so going down this misses none.
		for i := len(p.table.All()) - 1; i >= 0; i-- {
			if k, s := p.look(mapping.Slot(i)); s != 0 && match(k) && !yield(k) {
				return
			}
		}
	})
}

// DropRange is DropFunc for the keys from first to last, both included. Keys compare
// number by number as they are declared, so a key that has the file before the page makes
// each file a range. If first and last differ only in their last number, it takes time for
// the range's keys or the pool's frames, whichever are fewer.
func (p *Pool[K]) DropRange(ctx context.Context, first, last K) error {
	if err := p.checkRange(&keyRange[K]{first, last}); err != nil {
		return err
	}
	n, ok := p.order.Distance(first, last)
	if !ok || n >= uint64(len(p.table.All())) {
		return p.DropFunc(ctx, func(k K) bool { return p.order.Compare(first, k) <= 0 && p.order.Compare(k, last) <= 0 })
	}
	return p.dropAll(ctx, func(yield func(K) bool) {
		for i := range n + 1 {
			if !yield(p.order.Add(first, i)) {
				return
			}
		}
	})
}

// dropAll drops every page before it waits for any, so that none is written meanwhile.
func (p *Pool[K]) dropAll(ctx context.Context, keys iter.Seq[K]) error {
	if p.closing.done.Load() {
		return ErrClosed
	}
	var inFlight []*frame
	for k := range keys {
		if f := p.drop(k); f != nil && f.State().IsBeingDropped() {
			inFlight = append(inFlight, f)
		}
	}
	for _, f := range inFlight {
		if err := p.table.WaitWhile(ctx, f, state.IsBeingDropped); err != nil {
			return err
		}
	}
	return nil
}

// drop marks k's frame as dropped and returns it, or returns nil if k has none (rule 8).
func (p *Pool[K]) drop(k K) *frame {
	p.record(reflog.Drop, k)
	p.curve.observeKey(misscurve.Drop, nil, k)
	for {
		p.moving.RLock() // so as not to miss a page that is between frames (rule 16)
		slot, found := p.mapper.Lookup(k)
		p.moving.RUnlock()
		if !found {
			return nil
		}
		if f := p.table.At(slot); p.table.Drop(f, p.words(k)) {
			return f
		}
	}
}
