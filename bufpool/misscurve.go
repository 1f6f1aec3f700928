package bufpool

import (
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/misscurve"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// This file tells package misscurve of the references to the pages that it samples. A hit
// is seen only on a frame that is watched, which fails the test that the fast paths make anyway.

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
	for _, point := range p.curve.estimator.Points() {
		points = append(points, MissPoint(point))
	}
	return points
}

// A missCurve is the pool as a [misscurve.Pool].
type missCurve[K comparable] struct {
	pool      *Pool[K]
	estimator *misscurve.Curve
	// Stats counts no Put. But where TryView and Put take View's place, they are the misses.
	putHits, putMisses atomic.Int64
}

func (p *Pool[K]) startMissCurve(newPolicy policy.Constructor) {
	p.curve = &missCurve[K]{pool: p}
	p.curve.estimator = misscurve.New(p.curve, newPolicy, p.size.frames())
	p.background.work.Go(func() { p.curve.estimator.Run(p.background.ctx) })
}

func (c *missCurve[K]) Counts() misscurve.Counts {
	stats := c.pool.Stats()
	misses := stats.Misses + c.putMisses.Load()
	counts := misscurve.Counts{Fetches: stats.Hits + c.putHits.Load() + misses, Misses: misses}
	frames := c.pool.frames()
	for i := range frames {
		if s := frames[i].state(); s&(valid|prefetched) == valid {
			counts.Pages++
			if s.has(sampled) {
				counts.Sampled++
			}
		}
	}
	return counts
}

func (c *missCurve[K]) Watch(slot mapping.Slot)   { c.pool.frame(slot).watch() }
func (c *missCurve[K]) Unwatch(slot mapping.Slot) { c.pool.frame(slot).unwatch() }

func (c *missCurve[K]) WatchAll() {
	for slot := range mapping.Slot(len(c.pool.frames())) {
		c.Watch(slot)
	}
}

// A hit that only the watch kept from a fast path ends as that would have. On the slow path
// a View would pin, and the policy would see the pin if read fetched another page.

// mayGet reports whether a Get that has pinned the frame is such a hit.
func (c *missCurve[K]) mayGet(slot mapping.Slot, k K) bool {
	f := c.pool.frame(slot)
	s := f.state()
	return s.has(watched) && (s &^ watched).fastHit() && f.key == c.pool.words(k)
}

func (c *missCurve[K]) get(slot mapping.Slot) Page[K] {
	f := c.pool.frame(slot)
	policy.Touch(&c.pool.usage, f.slot)
	c.observe(misscurve.Ref{Hit: true}, f, true)
	return Page[K]{pool: c.pool, frame: f, hold: pinned}
}

// watchedView reports whether a View that has set a hazard pointer to f is such a hit, and
// if so notes it.
func (c *missCurve[K]) watchedView(f *frame, k K, ring *Ring[K], mayWait bool) bool {
	if !f.state().has(watched) || !f.viewableUnless(unusual&^watched) || f.key != c.pool.words(k) {
		return false
	}
	c.observe(misscurve.Ref{Hit: true, Ring: ring != nil}, f, mayWait)
	return true
}

// slowHit and miss follow a fetch that has pinned f, once any read has ended.

func (c *missCurve[K]) slowHit(r *request[K], f *frame) {
	if r.contents != nil {
		c.putHits.Add(1)
	}
	// A prefetched page's frame learns at the first use whether it is in the sample.
	if r.firstUse || f.state().has(watched) {
		c.observe(r.ref(!r.readAhead || !r.firstUse), f, !r.try)
	}
}

func (c *missCurve[K]) miss(r *request[K], f *frame, outcome state) {
	if r.contents != nil {
		c.putMisses.Add(1)
	}
	ref := r.ref(false)
	ref.Failed = !outcome.has(valid) || f.state().has(dropped)
	c.observe(ref, f, true)
}

func (r *request[K]) ref(hit bool) misscurve.Ref {
	ref := misscurve.Ref{Kind: misscurve.Fetch, Ring: r.ring != nil, Hit: hit}
	if r.create {
		ref.Kind = misscurve.Create
	}
	return ref
}

// observe notes a reference to the page of f, whose key may be read (rule 1).
func (c *missCurve[K]) observe(ref misscurve.Ref, f *frame, mayWait bool) {
	if c.markIfSampled(f) {
		ref.Key = f.key
		c.estimator.Observe(ref, f.slot, mayWait)
	}
}

// markIfSampled brings f's flags up to date with its key, and reports whether that is sampled.
func (c *missCurve[K]) markIfSampled(f *frame) bool {
	if !c.estimator.Samples(f.key) {
		f.leaveSample()
		return false
	}
	f.joinSample()
	return true
}

// observeKey notes a reference that matters whether or not the pool has the page.
func (c *missCurve[K]) observeKey(ref misscurve.Ref, k K) {
	if ref.Key = c.pool.words(k); c.estimator.Samples(ref.Key) {
		c.estimator.Observe(ref, mapping.NoSlot, true)
	}
}

// The rest may be called on nil.

func (c *missCurve[K]) prefetch(ring *Ring[K], keys []K) {
	if c != nil {
		for _, k := range keys {
			c.observeKey(misscurve.Ref{Kind: misscurve.Prefetch, Ring: ring != nil}, k)
		}
	}
}

func (c *missCurve[K]) prewarm(f *frame) {
	if c != nil {
		c.observe(misscurve.Ref{Kind: misscurve.Prewarm}, f, true)
	}
}

// readAheadFailed follows a read for Prefetch, Prewarm or ViewEach. f is still reading.
func (c *missCurve[K]) readAheadFailed(f *frame) {
	if c != nil {
		c.observe(misscurve.Ref{Kind: misscurve.Prefetch, Failed: true}, f, true)
	}
}

func (c *missCurve[K]) drop(k K) {
	if c != nil {
		c.observeKey(misscurve.Ref{Kind: misscurve.Drop}, k)
	}
}

// afterResize follows an attempt to have so many frames. Even one that failed may have
// moved pages, which leave their flags behind.
func (c *missCurve[K]) afterResize(frames int) {
	if c == nil {
		return
	}
	if c.pool.size.frames() == frames {
		c.estimator.Restart(frames)
	}
	for slot := range mapping.Slot(c.pool.size.frames()) {
		f := c.pool.frame(slot)
		if _, ok := c.pool.inspect(f); ok {
			c.markIfSampled(f)
			f.watch()
			c.pool.cleanUp(f, f.endClaim())
		}
	}
}
