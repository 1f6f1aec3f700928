package measure

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
)

// BusyWarning is what a command says of a run in which a [Timing] is Busy.
const BusyWarning = "The machine was busy: other work, or a CPU quota, kept this program off its cores " +
	"for over a fifth of the time. The timings are unreliable; run it again on an idle machine."

const (
	// probeLength is about one of a scheduler's time slices.
	probeLength = 4 * time.Millisecond
	// probeEvery is the contestants' time for which one probe stands.
	probeEvery = 10 * probeLength
	// leastGap is longer than an interrupt, and shorter than another program's slice.
	leastGap = 50 * time.Microsecond

	busyShare = 0.2
	// leastLost keeps a few hiccups in a short run from counting as a busy machine.
	leastLost = 10 * time.Millisecond
)

// A probe is a few milliseconds in which goroutines did nothing but read the clock.
// They never wait, so a gap between two readings is time that something else had
// their core: another program, the hypervisor, or a container's throttle. The
// contestants' own times cannot tell that, since a contestant may sleep or block.
//
// Both fields are means over the goroutines.
type probe struct{ took, lost time.Duration }

// takeProbe starts counting once all the goroutines run, because waking a thread
// takes time on an idle machine too.
func takeProbe(clock func() time.Duration, goroutines int) probe {
	var arrived, start, took, lost atomic.Int64
	var started atomic.Bool
	_, _ = Parallel(goroutines, func(int, int) error {
		if arrived.Add(1) == int64(goroutines) {
			start.Store(int64(clock()))
			started.Store(true)
		}
		for !started.Load() { //nolint:revive // To wait in any other way would give up the core.
		}
		first := time.Duration(start.Load())
		last := first
		for last-first < probeLength {
			now := clock()
			if gap := now - last; gap >= leastGap {
				lost.Add(int64(gap))
			}
			last = now
		}
		took.Add(int64(last - first))
		return nil
	})(goroutines)
	return probe{time.Duration(took.Load() / int64(goroutines)), time.Duration(lost.Load() / int64(goroutines))}
}

// busy judges a run by its probes. It leaves out the worst, since one stall, however
// long, spoils one turn and moves no median.
func busy(probes []probe) bool {
	if len(probes) == 0 {
		return false
	}
	worst := slices.MaxFunc(probes, func(a, b probe) int { return cmp.Compare(a.lost, b.lost) })
	took, lost := -worst.took, -worst.lost
	for _, p := range probes {
		took, lost = took+p.took, lost+p.lost
	}
	return lost >= leastLost && float64(lost) > busyShare*float64(took)
}

// A prober spreads probes evenly over a run.
type prober struct {
	clock      func() time.Duration
	goroutines int
	due        time.Duration // when the next probe is
	probes     []probe
}

// newProber probes no more cores than the contestants use. Under a quota of one
// core, more would bring on the throttling that the contestants alone escape.
func newProber(o Options) *prober {
	p := &prober{clock: o.ProbeClock, goroutines: min(max(1, o.Goroutines), cores())}
	if p.clock == nil {
		p.clock = Now
	}
	p.due = p.clock() + probeEvery/2
	return p
}

// catchUp takes the probes that have fallen due, up to a limit: a laptop may have
// slept through the last turn.
func (p *prober) catchUp() {
	const most = 8
	now := p.clock()
	if now < p.due {
		return
	}
	late := now - p.due
	for range min(1+late/probeEvery, most) {
		p.probes = append(p.probes, takeProbe(p.clock, p.goroutines))
	}
	p.due = p.clock() + probeEvery - late%probeEvery
}
