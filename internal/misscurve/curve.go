package misscurve

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

const (
	// hitsPerEpoch fills a usage count under either policy.
	hitsPerEpoch = 5
	// An epoch is one miss of the smallest miniature for every framesPerEpoch of its frames.
	framesPerEpoch = 32
	// Skipped references come in crowds, when the lock's holder is descheduled. About so
	// many later ones make up for them, since one alone would be a poor sample.
	skipsSpread = 1024
)

// A Pool is what a curve needs of the real one. No method may wait.
type Pool interface {
	// Counts may take time for each frame.
	Counts() Counts
	// Watch has the frame's hits reported, if its page is sampled, until Unwatch.
	Watch(frame mapping.Slot)
	Unwatch(frame mapping.Slot)
	// WatchAll is Watch for every frame.
	WatchAll()
}

// A Point is the estimate for one size.
type Point struct {
	Frames    int
	MissRatio float64
	Samples   int64
}

// A Curve follows one pool. Its methods may be called from any goroutine.
type Curve struct {
	pool      Pool
	newPolicy policy.Constructor
	arc       atomic.Uint64 // the last position that is sampled
	paused    atomic.Bool   // changed under estimateMu
	due       chan struct{} // tells Run that an interval is full
	checkDue  chan struct{} // the same in a pause
	restarted chan struct{} // ends a pause
	_         [lwlock.CacheLine]byte

	// estimateMu comes before mu, and is held while the pool counts.
	estimateMu sync.Mutex
	frames     int
	estimate   estimate

	skipped atomic.Int64 // references that could not wait for mu
	unseen  atomic.Int64 // misses of sampled pages in pauses

	mu           sync.Mutex
	simulation   *simulation // replaced under both locks
	samples      int64       // the fetches that were observed
	observations int64       // of every kind, since Run last took them
	epoch        uint32
	epochEnd     int64 // in misses of the smallest miniature
	unwatched    []mapping.Slot
}

// New returns the curve of a pool of so many frames. Somebody must call Run.
func New(pool Pool, newPolicy policy.Constructor, frames int) *Curve {
	c := &Curve{pool: pool, newPolicy: newPolicy}
	c.due, c.checkDue, c.restarted = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	c.reset(frames)
	return c
}

// Restart forgets everything, and takes another sample. The pool must then watch its frames.
func (c *Curve) Restart(frames int) {
	c.reset(frames)
	notify(c.restarted)
}

func (c *Curve) reset(frames int) {
	s := newSimulation(c.newPolicy, frames)
	c.estimateMu.Lock()
	defer c.estimateMu.Unlock()
	c.frames, c.estimate = frames, estimate{counts: c.pool.Counts()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.simulation, c.samples, c.observations, c.epochEnd = s, 0, 0, 0
	c.arc.Store(math.MaxUint64 / uint64(frames) * uint64(len(s.miniatures[own].frames)))
	c.skipped.Store(0)
	c.paused.Store(false)
}

// Samples reports whether the page is in the sample.
func (c *Curve) Samples(k key.Words) bool { return position(k) <= c.arc.Load() }

// Observe notes a reference to a sampled page, and decides whether its frame, which may be
// NoSlot, is to be watched. If it would have to wait and may not, it skips the reference,
// and later ones of that sort count for more.
func (c *Curve) Observe(ref Ref, frame mapping.Slot, mayWait bool) {
	if c.paused.Load() && frame != mapping.NoSlot {
		c.pool.Unwatch(frame)
	}
	if c.paused.Load() { // Read again, or an Unwatch could undo the pause's closing WatchAll.
		if ref.Kind == Fetch && !ref.Hit && c.unseen.Add(1)%missesPerCheck == 0 {
			notify(c.checkDue)
		}
		return
	}
	if frame != mapping.NoSlot {
		c.pool.Watch(frame)
	}
	weight := int64(1)
	switch {
	case mayWait:
		c.mu.Lock()
	case c.mu.TryLock():
		share := (c.skipped.Load() + skipsSpread - 1) / skipsSpread
		c.skipped.Add(-share)
		weight += share
	default:
		c.skipped.Add(1)
		return
	}
	defer c.mu.Unlock()
	pg := c.simulation.play(ref, weight)
	if ref.Kind == Fetch {
		c.samples++
	}
	if frame != mapping.NoSlot && !ref.Ring {
		c.limitHits(pg, frame)
	}
	c.endEpochIfDue()
	if c.observations++; c.observations == observationsPerInterval {
		notify(c.due)
	}
}

// limitHits stops watching a page whose further hits in this epoch would change nothing.
func (c *Curve) limitHits(pg *page, frame mapping.Slot) {
	if pg.epoch != c.epoch {
		pg.epoch, pg.hits = c.epoch, 0
	}
	if pg.hits = min(pg.hits+1, hitsPerEpoch); pg.hits == hitsPerEpoch {
		c.pool.Unwatch(frame)
		c.unwatched = append(c.unwatched, frame)
	}
}

// endEpochIfDue also bounds the list, which pages that change frames could make grow.
func (c *Curve) endEpochIfDue() {
	smallest := &c.simulation.miniatures[0]
	if smallest.admitted < c.epochEnd && len(c.unwatched) <= 2*len(smallest.frames) {
		return
	}
	c.epoch++
	c.epochEnd = smallest.admitted + int64(max(len(smallest.frames)/framesPerEpoch, 1))
	for _, frame := range c.unwatched {
		c.pool.Watch(frame)
	}
	c.unwatched = c.unwatched[:0]
}

// Points returns the curve since New or Restart, from the smallest size.
func (c *Curve) Points() (points [sizes]Point) {
	c.estimateMu.Lock()
	defer c.estimateMu.Unlock()
	e := c.estimate
	samples, _ := c.endInterval(&e)
	e.closeGap(model{})
	for i, ratio := range e.ratios() {
		points[i] = Point{sizeAt(i, c.frames), ratio, samples}
	}
	return points
}

// endInterval adds the present interval to e, and returns the samples so far and
// whether the load has changed in a pause. The caller holds estimateMu.
func (c *Curve) endInterval(e *estimate) (samples int64, changed bool) {
	c.mu.Lock()
	misses, samples := c.simulation.misses, c.samples
	c.mu.Unlock()
	return samples, e.add(c.pool.Counts(), misses, c.simulation.rate, !c.paused.Load())
}
