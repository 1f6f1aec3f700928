package measure

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A sharedCore is a simulated core that is taken away for a while after each slice
// of work.
type sharedCore struct {
	slice, away time.Duration
	worked, now time.Duration
}

func (c *sharedCore) work(d time.Duration) {
	c.now += d + c.away*((c.worked+d)/c.slice-c.worked/c.slice)
	c.worked += d
}

func (c *sharedCore) clock() time.Duration {
	c.work(5 * time.Microsecond)
	return c.now
}

func (c *sharedCore) race(t *testing.T, o Options, run func(n int)) Timing {
	t.Helper()
	o.ProbeClock = c.clock
	timings, err := Interleave(t.Context(), o, Contestant{Clock: c.clock, Run: func(n int) (int, error) {
		run(n)
		return n, nil
	}})
	require.NoError(t, err)
	return timings[0]
}

func (c *sharedCore) compute(n int) { c.work(time.Duration(n) * 20) }

func TestBusy(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		core sharedCore
		want bool
	}{
		"idle":                         {sharedCore{slice: time.Hour}, false},
		"timer interrupts":             {sharedCore{slice: ms, away: 20 * time.Microsecond}, false},
		"a daemon that wakes at times": {sharedCore{slice: 50 * ms, away: 2 * ms}, false},
		"one other program":            {sharedCore{slice: 3 * ms, away: 3 * ms}, true},
		"four others":                  {sharedCore{slice: 3 * ms, away: 12 * ms}, true},
		"long slices":                  {sharedCore{slice: 30 * ms, away: 120 * ms}, true},
		"a quota of half a core":       {sharedCore{slice: 50 * ms, away: 50 * ms}, true},
	} {
		for _, turn := range []time.Duration{400 * time.Microsecond, 20 * ms} {
			core := c.core
			o := Options{Turn: turn, Rounds: int(3 * time.Second / turn)}
			assert.Equal(t, c.want, core.race(t, o, core.compute).Busy, "%s, in turns of %v", name, turn)
		}
	}
}

func TestAContestantThatSleepsIsNoBusyMachine(t *testing.T) {
	core := sharedCore{slice: time.Hour}
	timing := core.race(t, Options{}, func(n int) { core.now += time.Duration(n) * time.Millisecond })
	assert.NotEmpty(t, timing.probes)
	assert.False(t, timing.Busy)
}

func TestOneStallIsNoBusyMachine(t *testing.T) {
	calm, stalled := probe{took: probeLength}, probe{took: time.Minute, lost: time.Minute}
	assert.False(t, busy([]probe{calm, stalled, calm}))
	assert.True(t, busy([]probe{stalled, stalled, calm}))
}

func TestJoinedRunsAreJudgedTogether(t *testing.T) {
	core := sharedCore{slice: 3 * time.Millisecond, away: 3 * time.Millisecond}
	var joined Timing
	for range 12 {
		short := core.race(t, Options{Turn: 400 * time.Microsecond, Rounds: 25}, core.compute)
		require.False(t, short.Busy, "too short to tell")
		joined = Join(joined, short)
	}
	assert.True(t, joined.Busy)
}

func TestProbesAskForNoMoreCoresThanThereAre(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.NumCPU() + 1))
	assert.Equal(t, 1, newProber(Options{}).goroutines)
	assert.Equal(t, runtime.NumCPU(), newProber(Options{Goroutines: 1 << 20}).goroutines)
}

func TestAProbeOfSeveralGoroutines(t *testing.T) {
	var now atomic.Int64
	p := takeProbe(func() time.Duration { return time.Duration(now.Add(int64(time.Millisecond))) }, 3)
	assert.GreaterOrEqual(t, p.took, probeLength)
	assert.Equal(t, p.took, p.lost, "every reading follows a gap")
}

func TestOnABusyMachineOnlyAWideLeadIsBeyondDoubt(t *testing.T) {
	fast, near, far := NewTiming(10, 10, 10), NewTiming(15, 15, 15), NewTiming(30, 30, 30)
	assert.True(t, BeyondDoubt(fast, near))
	assert.False(t, BeyondDoubt(near, fast))
	fast.Busy = true
	assert.False(t, BeyondDoubt(fast, near))
	assert.True(t, BeyondDoubt(fast, far))
}
