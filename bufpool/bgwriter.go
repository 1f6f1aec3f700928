package bufpool

import (
	"context"

	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// This file is the background writer. It runs on demand and has no timer, so an idle
// pool costs nothing. While no page is dirty it sleeps: a miss finds a clean victim in
// less time than it takes to wake a goroutine.

const (
	framesPerListed = 16
	maxListed       = 1024
	// triesPerListed ends a round whose nominees are listed already, or are used
	// again as fast as they come.
	triesPerListed = 4
)

// freelistTarget is the length to which the writer refills the freelist. A listed
// frame keeps its page, so a longer list costs few misses, but earlier writes.
func (p *Pool[K]) freelistTarget() int {
	return min(max(p.size.frames()/framesPerListed, 1), maxListed)
}

func (p *Pool[K]) startWriter() {
	p.writerWakeups = make(chan struct{}, 1)
	ctx := p.background.ctx
	p.background.work.Go(func() {
		for receive(ctx, p.writerWakeups) == nil {
			// A failed write ends the round. Its page stays dirty, so the error
			// will meet whoever needs that page written.
			if p.refill(ctx) == nil {
				p.cleanAhead(ctx)
			}
			p.emptyDirtyList()
		}
	})
}

// wakeWriter starts a round if the freelist is half used up.
func (p *Pool[K]) wakeWriter() {
	if p.writerWakeups != nil && p.freelist.len() <= p.freelistTarget()/2 {
		select {
		case p.writerWakeups <- struct{}{}:
		default:
		}
	}
}

// refill lists the policy's nominees until the freelist is long enough.
func (p *Pool[K]) refill(ctx context.Context) error {
	target := p.freelistTarget()
	for tries := triesPerListed * target; tries > 0 && p.freelist.len() < target; tries-- {
		slot, _ := p.policy.Next(policy.Need{Limit: policy.WriteFailed, Background: true})
		if slot == mapping.NoSlot {
			break
		}
		f := p.frame(slot)
		if err := p.clean(ctx, f); err != nil {
			return err
		}
		if f.state().status() == policy.Clean && p.policy.Cold(slot) {
			p.addToFreelist(&p.freelist.cold, f)
		}
	}
	return nil
}

// cleanAhead writes the frames that the policy will nominate next, for a burst of
// misses that outruns the freelist.
func (p *Pool[K]) cleanAhead(ctx context.Context) {
	for slot := range p.policy.Upcoming(p.freelistTarget()) {
		if f := p.frame(slot); f.state().status() == policy.Dirty && p.clean(ctx, f) != nil {
			return
		}
	}
}

// clean writes f if it is idle and dirty.
func (p *Pool[K]) clean(ctx context.Context, f *frame) error {
	if s := f.state(); ctx.Err() != nil || !s.idle() || !s.needsWrite() {
		return ctx.Err()
	}
	k, _, err := p.tryWrite(ctx, f)
	if err != nil && p.onWriteError != nil && !interrupted(ctx, err) {
		p.onWriteError(k, err)
	}
	return err
}
