package bufpool

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/misscurve"
	"github.com/bufmap/bufmap/mapping"
)

// This file tells package misscurve of the pool's references.

// A MissPoint says how often the pool would have missed at one size.
type MissPoint struct {
	// Frames is the size.
	Frames int
	// MissRatio is the misses over the hits and misses, from 0 to 1.
	MissRatio float64
	// Samples is the fetches that were simulated. It stops growing while even the smallest
	// size does not miss. Otherwise an estimate from under some thousands is rough.
	Samples int64
}

// MissCurve estimates the pool's miss ratio at a quarter, half, one, two and four times
// its size, in that order, under its own policy. It returns nil without Config.MissCurve.
//
// It covers all the time since New or the last Resize that succeeded, even one to the same
// size, and after Close stays as it was. The middle point is no estimate: it is what Stats
// counted in that time, with each Put as the hit or the miss that it stands for. The larger
// sizes start empty, so their points are higher than a warm pool's by up to their frames over
// the fetches in that time. Like Stats, it reads every frame's header.
func (p *Pool[K]) MissCurve() []MissPoint {
	if p.curve == nil {
		return nil
	}
	var points []MissPoint
	for _, point := range p.curve.Points() {
		points = append(points, MissPoint(point))
	}
	return points
}

// A missCurve is nil without Config.MissCurve, and most of its methods then do nothing.
type missCurve[K comparable] struct {
	*misscurve.Watcher
	pool *Pool[K]
	// Stats counts no Put. But where TryView and Put take View's place, they are the misses.
	putHits, putMisses atomic.Int64
}

func (p *Pool[K]) startMissCurve() {
	c := &missCurve[K]{pool: p}
	c.Watcher = misscurve.NewWatcher(&p.table, func() (fetches, misses int64) {
		stats := p.Stats()
		misses = stats.Misses + c.putMisses.Load()
		return stats.Hits + c.putHits.Load() + misses, misses
	}, policies[p.config.Policy])
	p.curve = c
	p.background.Go(func() { c.Run(p.background.Context) })
}

// watchedGet and watchedView report whether only the watch has kept a hit from its fast path, and
// if so note it. The slow path pins and counts otherwise, and so would change what is evicted.
func (c *missCurve[K]) watchedGet(f *frame, k K) bool {
	if s := f.State(); c == nil || !s.Has(frames.Watched) || !(s &^ frames.Watched).FastHit() || f.Key != c.pool.words(k) {
		return false
	}
	c.ObserveFrame(misscurve.Ref{Hit: true}, f, true)
	return true
}

func (c *missCurve[K]) watchedView(f *frame, k K, ring *Ring[K], mayWait bool) bool {
	if c == nil || !f.State().Has(frames.Watched) || !f.FastView(frames.Watched) || f.Key != c.pool.words(k) {
		return false
	}
	c.ObserveFrame(misscurve.Ref{Hit: true, Ring: ring != nil}, f, mayWait)
	return true
}

// slowHit follows a fetch that has pinned f, once any read has ended.
func (c *missCurve[K]) slowHit(r *request[K], f *frame) {
	if c == nil {
		return
	}
	if r.kind == forPut {
		c.putHits.Add(1)
	}
	// A prefetched page's frame learns at the first use whether it is in the sample.
	if r.firstUse || f.State().Has(frames.Watched) {
		c.ObserveFrame(r.ref(!r.counted || !r.firstUse), f, r.kind != forTryView)
	}
}

// read follows the filling of f, which is still reading, or its failure.
func (c *missCurve[K]) read(r *request[K], f *frame, filled bool) {
	switch {
	case r.kind == forWaiters:
	case r.kind.isFetch():
		if r.kind == forPut {
			c.putMisses.Add(1)
		}
		ref := r.ref(false)
		ref.Failed = !filled || f.State().Has(frames.Dropped)
		c.ObserveFrame(ref, f, true)
	case !filled:
		c.ObserveFrame(misscurve.Ref{Kind: misscurve.Prefetch, Failed: true}, f, true)
	case r.kind == forPrewarm:
		c.ObserveFrame(misscurve.Ref{Kind: misscurve.Prewarm}, f, true)
	}
}

func (r *request[K]) ref(hit bool) misscurve.Ref {
	ref := misscurve.Ref{Kind: misscurve.Fetch, Ring: r.ring != nil, Hit: hit}
	if r.kind.creates() {
		ref.Kind = misscurve.Create
	}
	return ref
}

// observeKey notes a reference that matters whether or not the pool has the page.
func (c *missCurve[K]) observeKey(what misscurve.Kind, ring *Ring[K], k K) {
	if c == nil {
		return
	}
	if words := c.pool.words(k); c.Samples(words) {
		c.Observe(misscurve.Ref{Key: words, Kind: what, Ring: ring != nil}, mapping.NoSlot, true)
	}
}
