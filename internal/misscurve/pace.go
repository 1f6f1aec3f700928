package misscurve

import (
	"context"
	"time"
)

const (
	// observationsPerInterval is enough to turn the largest miniature over several times.
	observationsPerInterval = 1 << 15
	// timePerObservation is the least that one has on average. It is about a hundred
	// times what one takes.
	timePerObservation = 64 * time.Microsecond
)

// Run ends the intervals, and makes the pauses, until ctx ends. No caller of the pool could:
// to count takes time for each frame, and in a pause hits report nothing.
func (c *Curve) Run(ctx context.Context) {
	for ctx.Err() == nil {
		c.burst(ctx)
	}
}

// burst is two intervals, and the pause that their cost calls for.
func (c *Curve) burst(ctx context.Context) {
	began, observations := time.Now(), int64(0)
	var pause time.Duration
	for i := range 2 {
		select {
		case <-c.due:
		case <-c.restarted:
			return
		case <-ctx.Done():
			return
		}
		c.mu.Lock()
		observations += c.observations
		c.observations = 0
		c.mu.Unlock()
		pause = time.Duration(observations)*timePerObservation - time.Since(began)
		c.nextInterval(i == 1 && pause > 0)
	}
	if pause <= 0 {
		return
	}
	select {
	case <-time.After(pause):
	case <-c.restarted:
	case <-ctx.Done():
		return
	}
	c.nextInterval(false)
	c.pool.WatchAll()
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
