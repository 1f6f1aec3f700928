package misscurve

import (
	"context"
	"time"
)

const (
	// observationsPerInterval is enough to turn the largest miniature over several times.
	observationsPerInterval = 1 << 15
	// timePerObservation is the least that one has on average. It is over a hundred
	// times what one takes.
	timePerObservation = 128 * time.Microsecond
	// A pause checks for a change of load after so many misses of sampled pages, or so long
	// for each frame, which is some hundred times what a check takes.
	missesPerCheck    = 1 << 12
	checkTimePerFrame = 4 * time.Microsecond
	minCheckTime      = 16 * time.Millisecond
	// maxDebt is the most of a pause that a change can put off until the next: three bursts' worth.
	maxDebt = 3 * 2 * observationsPerInterval * timePerObservation
)

// Run ends the intervals, and makes the pauses, until ctx ends. No caller of the pool could:
// to count takes time for each frame, and in a pause hits report nothing.
func (c *Curve) Run(ctx context.Context) {
	var debt time.Duration
	for ctx.Err() == nil {
		debt = c.burst(ctx, debt)
	}
}

// burst is two intervals, and the pause that their cost and the debt call for. It returns
// what is left of that.
func (c *Curve) burst(ctx context.Context, debt time.Duration) time.Duration {
	paid := time.Now().Add(debt)
	for i := range 2 {
		select {
		case <-c.due:
		case <-c.restarted:
			return 0
		case <-ctx.Done():
			return 0
		}
		c.mu.Lock()
		paid = paid.Add(time.Duration(c.observations) * timePerObservation)
		c.observations = 0
		c.mu.Unlock()
		debt = time.Until(paid)
		c.nextInterval(i == 1 && debt > 0)
	}
	if debt <= 0 {
		return 0
	}
	debt = c.pause(ctx, paid)
	if ctx.Err() == nil {
		c.nextInterval(false)
		c.pool.WatchAll()
	}
	return debt
}

// pause waits until the given time, or until the load changes, and returns the time left.
func (c *Curve) pause(ctx context.Context, until time.Time) time.Duration {
	c.estimateMu.Lock()
	checkTime := max(time.Duration(c.frames)*checkTimePerFrame, minCheckTime)
	c.estimateMu.Unlock()
	for {
		select {
		case <-time.After(min(time.Until(until), checkTime)):
		case <-c.checkDue:
		case <-c.restarted:
			return 0
		case <-ctx.Done():
			return 0
		}
		c.estimateMu.Lock()
		_, changed := c.endInterval(&c.estimate)
		c.estimateMu.Unlock()
		if left := time.Until(until); left <= 0 || changed && left <= maxDebt {
			return max(left, 0)
		}
	}
}

// nextInterval ends an interval and begins another.
func (c *Curve) nextInterval(paused bool) {
	c.estimateMu.Lock()
	defer c.estimateMu.Unlock()
	c.endInterval(&c.estimate)
	c.paused.Store(paused)
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
