package bufpool

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bufmap/bufmap/internal/frames"
)

// A shrink empties the frames beyond the pool's new size (rule 15). The pages that are
// hot enough to stay move to the frames of those that are not (rule 16).
type shrink[K comparable] struct {
	pool    *Pool[K]
	left    []pageRef[K]      // whose frames are still to be emptied
	targets map[*frame]*frame // where the pages that stay are to move
}

// A page in constant use may never be without a pin, or clean, so a shrink drains its
// frame: fetches wait until it has gone. But a pin may be held for long, or by somebody
// who waits for such a fetch. So if the pins do not go soon it lets fetches in again,
// rests, and then drains for longer.
const (
	firstDrain   = time.Millisecond
	longestDrain = 100 * time.Millisecond
	restPerDrain = 10
)

func (p *Pool[K]) shrink(ctx context.Context, size int) error {
	old, sh := p.table.Size(), p.planShrink(size)
	p.setSize(size)
	defer func() { p.setSize(int(p.reportedSize.Load())) }() // which is the old, unless it has succeeded
	if err := p.newWriteBatch(everyLSN).flush(ctx, slices.Clone(sh.left), 0); err != nil {
		return err
	}
	// A page that cannot be written may keep its frame.
	p.tryWrite(ctx, p.pagesIn(slices.Collect(maps.Values(sh.targets))...))
	sh.left = slices.DeleteFunc(sh.left, sh.vacate)
	for limit := firstDrain; len(sh.left) > 0; limit = min(2*limit, longestDrain) {
		before := sh.left
		sh.left = nil
		for i, page := range before { // A fetch that was under way may have brought in another page.
			before[i].key, _ = p.look(page.frame.Slot)
		}
		// It drains as many pages at a time as one round of writes takes.
		for runs := range slices.Chunk(p.sortIntoRuns(before), p.workers) {
			if err := sh.drain(ctx, slices.Concat(runs...), limit); err != nil {
				return err
			}
		}
		if len(sh.left) == len(before) {
			p.awaitUnused(ctx, sh.left[:1], restPerDrain*limit)
		}
	}
	p.table.Release(size, old)
	p.reportedSize.Store(int64(size))
	return nil
}

// planShrink keeps the hottest pages. It pairs the hottest that must move with the
// coldest frame that stays, and so on. Empty frames are the coldest of all.
func (p *Pool[K]) planShrink(size int) *shrink[K] {
	order := p.hottestFirst(p.table.Size())
	sh := &shrink[K]{pool: p, targets: make(map[*frame]*frame)}
	coldest := len(order)
	for place, slot := range order {
		if int(slot) < size {
			continue
		}
		k, _ := p.look(slot)
		sh.left = append(sh.left, refTo(k, p.table.At(slot)))
		if place < size {
			coldest--
			for int(order[coldest]) >= size {
				coldest--
			}
			sh.targets[p.table.At(slot)] = p.table.At(order[coldest])
		}
	}
	p.sortIntoRuns(sh.left)
	return sh
}

// drain holds the pages' fetches back, and empties the frames whose pins go within the
// limit. It adds the others to those that are left.
func (sh *shrink[K]) drain(ctx context.Context, pages []pageRef[K], limit time.Duration) error {
	p := sh.pool
	var drained []pageRef[K] // Only these cannot be locked again once they are unused.
	for _, page := range pages {
		if page.frame.BeginDrain() {
			defer p.table.EndDrain(page.frame)
			drained = append(drained, page)
		}
	}
	err := p.newWriteBatch(everyLSN).flush(ctx, p.awaitUnused(ctx, drained, limit), 0)
	sh.left = append(sh.left, slices.DeleteFunc(pages, sh.vacate)...)
	return err
}

// awaitUnused returns those of the pages that it has seen unused, within the limit.
func (p *Pool[K]) awaitUnused(ctx context.Context, pages []pageRef[K], limit time.Duration) []pageRef[K] {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return slices.DeleteFunc(slices.Clone(pages), func(page pageRef[K]) bool {
		return p.table.WaitWhile(ctx, page.frame, func(s state) bool { return p.table.InUse(page.frame, s) }) != nil
	})
}

// vacate empties the page's frame, if it is clean and unused. The page moves, unless the frame
// that it was to move to is in use or dirty.
func (sh *shrink[K]) vacate(page pageRef[K]) bool {
	p, from, to := sh.pool, page.frame, sh.targets[page.frame]
	p.table.CancelRead(from)
	old, ok := p.claim(from)
	if !ok {
		return false
	}
	if s := (search[K]{pool: p}); old.Has(frames.Valid) && to != nil && s.evict(to) {
		p.move(from, to)
	} else {
		p.unmap(from, old, true)
	}
	p.table.Discard(from)
	return true
}

// move takes a clean page from one claimed frame to another (rule 16). If a fetch brings
// the page in meanwhile, or fills its bank, this copy is given up.
func (p *Pool[K]) move(from, to *frame) {
	k := p.keyOf(from)
	copy(p.bytes(to), p.bytes(from))
	p.moving.Lock()
	defer p.moving.Unlock()
	p.mapper.Delete(k)
	if !p.insert(to, k) {
		p.policy.Forget(from.Slot)
		return
	}
	p.policy.Move(from.Slot, to.Slot)
	p.table.Publish(to, frames.Valid)
	p.frameQueue.pageArrived(k)
}

// awaitMove returns at a moment when no page is between frames.
func (p *Pool[K]) awaitMove() {
	if p.moving.HasWriter() {
		p.moving.RLock()
		defer p.moving.RUnlock()
	}
}
