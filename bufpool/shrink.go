package bufpool

import (
	"context"
	"slices"
	"time"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A shrink empties the frames beyond the pool's new size (rule 15). The pages that are
// hot enough to stay move to the frames of those that are not (rule 16).
type shrink[K comparable] struct {
	pool   *Pool[K]
	frames int
	// left is the frames that are still to be emptied.
	left []*frame
	// targets has the frame that each one's page is to move to, or nil. Its index is
	// the distance beyond the new size.
	targets []*frame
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

func (p *Pool[K]) shrink(ctx context.Context, frames int) error {
	old := p.size.frames()
	sh := p.planShrink(frames)
	p.setUsable(frames)
	defer func() {
		if p.size.reported.Load() != int64(frames) {
			p.grow(old)
		}
	}()
	if err := p.writeFrames(ctx, slotsOf(sh.left), waitForLock); err != nil {
		return err
	}
	p.tryWriteFrames(ctx, slotsOf(sh.targets)) // A page that cannot be written may keep its frame.
	sh.left = slices.DeleteFunc(sh.left, sh.vacate)
	for limit := firstDrain; len(sh.left) > 0; limit = min(2*limit, longestDrain) {
		before := len(sh.left)
		if err := sh.drainAll(ctx, limit); err != nil {
			return err
		}
		if len(sh.left) == before {
			p.awaitUnused(ctx, sh.left[:1], restPerDrain*limit)
		}
	}
	p.arena.Release(frames, old)
	p.size.reported.Store(int64(frames))
	return nil
}

// planShrink keeps the hottest pages. It pairs the hottest that must move with the
// coldest frame that stays, and so on. Empty frames are the coldest of all.
func (p *Pool[K]) planShrink(frames int) *shrink[K] {
	order := p.hottestFirst(p.size.frames())
	sh := &shrink[K]{pool: p, frames: frames, targets: make([]*frame, len(order)-frames)}
	coldest := len(order)
	for place, slot := range order {
		if int(slot) < frames {
			continue
		}
		sh.left = append(sh.left, p.frame(slot))
		if place < frames {
			coldest--
			for int(order[coldest]) >= frames {
				coldest--
			}
			sh.targets[int(slot)-frames] = p.frame(order[coldest])
		}
	}
	return sh
}

// slotsOf leaves out the frames that are nil.
func slotsOf(frames []*frame) (slots []mapping.Slot) {
	for _, f := range frames {
		if f != nil {
			slots = append(slots, f.slot)
		}
	}
	return slots
}

// drainAll drains the frames that are left, as many at a time as one round of writes takes.
func (sh *shrink[K]) drainAll(ctx context.Context, limit time.Duration) error {
	p := sh.pool
	pages := make([]keyedFrame[K], len(sh.left))
	for i, f := range sh.left {
		k, _ := p.keyOf(f)
		pages[i] = keyedFrame[K]{k, f}
	}
	sh.left = nil
	for runs := range slices.Chunk(p.sortIntoRuns(pages), p.flushWorkers()) {
		if err := sh.drain(ctx, slices.Concat(runs...), limit); err != nil {
			return err
		}
	}
	return nil
}

// drain holds the pages' fetches back, and empties the frames whose pins go within the
// limit. It adds the others to those that are left.
func (sh *shrink[K]) drain(ctx context.Context, pages []keyedFrame[K], limit time.Duration) error {
	p := sh.pool
	var drained []*frame
	defer func() {
		for _, f := range drained {
			p.cleanUp(f, f.endDrain())
		}
	}()
	for _, page := range pages {
		if page.frame.beginDrain() {
			drained = append(drained, page.frame)
		}
	}
	unused := p.awaitUnused(ctx, drained, limit)
	if err := p.writeFrames(ctx, slotsOf(unused), waitForLock); err != nil {
		return err
	}
	for _, page := range pages {
		if !sh.vacate(page.frame) {
			sh.left = append(sh.left, page.frame)
		}
	}
	return nil
}

// awaitUnused returns those of the frames that it has seen unused, within the limit.
func (p *Pool[K]) awaitUnused(ctx context.Context, frames []*frame, limit time.Duration) (unused []*frame) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, f := range frames {
		if p.waitWhile(ctx, f, func(s state) bool { return p.inUse(f, s) }) == nil {
			unused = append(unused, f)
		}
	}
	return unused
}

// vacate empties f, if it is clean and unused.
func (sh *shrink[K]) vacate(f *frame) bool {
	p := sh.pool
	if f.state().has(queued) {
		p.cleanUp(f, f.cancelRead())
	}
	old, ok := p.claim(f, 0)
	if !ok {
		return false
	}
	if to := sh.claimTarget(f, old); to != nil {
		p.move(f, to)
	} else {
		p.unmap(f, old)
	}
	p.cleanUp(f, f.discard())
	return true
}

// claimTarget returns the frame that f's page is to move to, or nil. If the planned one
// has been used since, it takes what a prefetch would.
func (sh *shrink[K]) claimTarget(f *frame, old state) *frame {
	p, to := sh.pool, sh.targets[int(f.slot)-sh.frames]
	switch {
	case to == nil || !old.has(valid):
		return nil
	case p.evictClean(to):
		return to
	}
	s := search[K]{pool: p, origin: policy.Prefetched}
	return s.fromColdFrames(context.Background())
}

// move takes a clean page from one claimed frame to another (rule 16). If a fetch brings
// the page in meanwhile, or fills its bank, this copy is given up.
func (p *Pool[K]) move(from, to *frame) {
	k := key.From[K](from.key)
	copy(p.bytes(to), p.bytes(from))
	p.moving.Lock()
	defer p.moving.Unlock()
	p.mapper.Delete(k)
	if !p.insert(to, k) {
		p.policy.Forget(from.slot)
		return
	}
	p.policy.Move(from.slot, to.slot)
	p.publish(to, k, moved)
}

// awaitMove returns at a moment when no page is between frames.
func (p *Pool[K]) awaitMove() {
	if p.moving.HasWriter() {
		p.moving.RLock()
		defer p.moving.RUnlock()
	}
}
