package policy

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// sizes are pools of one run, of one sweep and of several.
func sizes() []int {
	if testing.Short() {
		return []int{64}
	}
	return []int{64, 1024, 5000}
}

// overClock is the learning clock's misses over the plain one's.
func overClock(frames int, load func(*testPool)) float64 {
	adaptive, clock := newTestPool(NewAdaptive, frames), newTestPool(NewClock, frames)
	load(adaptive)
	load(clock)
	return float64(adaptive.misses) / float64(clock.misses)
}

func TestLearnsToKeepPartOfALoop(t *testing.T) {
	for _, frames := range sizes() {
		assert.Less(t, overClock(frames, func(p *testPool) {
			loop := p.take(2 * frames)
			for range 20 {
				p.getAll(loop, 1)
			}
		}), 0.65, "%d frames", frames)
	}
}

func TestLearnsWhatIsPopular(t *testing.T) {
	skipIfShort(t)
	assert.Less(t, overClock(500, func(p *testPool) {
		for page := range skewed(10_000, 100_000) {
			p.get(page)
		}
	}), 0.92)
}

func TestFollowsAWorkingSetThatMoves(t *testing.T) {
	for _, frames := range sizes() {
		assert.Less(t, overClock(frames, func(p *testPool) {
			rng := seeded()
			for range 4 {
				set := p.take(frames * 9 / 10)
				for range 20 * frames {
					p.get(set[rng.IntN(len(set))])
				}
			}
		}), 1.1, "%d frames", frames)
	}
}

func TestScanSparesTheHotSet(t *testing.T) {
	for _, frames := range sizes() {
		for _, touches := range []int{1, 4} {
			for _, start := range []func(Constructor, int) *testPool{newTestPool, full} {
				p := start(NewAdaptive, frames)
				hot := p.hotSet(frames / 2)
				for scan := range 2 {
					p.getAll(p.take(10*frames), touches)
					assert.Greater(t, p.held(hot), 0.95, "%d frames, %d touches, scan %d", frames, touches, scan)
					p.getAll(hot, 1)
				}
			}
		}
	}
}

func TestScannedPagesGoFirstAndLeaveNoTrace(t *testing.T) {
	p := newTestPool(NewAdaptive, 1024)
	others, ring := p.take(1000), p.take(24)
	p.getAll(others, 1)
	a := p.policy.(*adaptive)
	before := a.hand
	for _, page := range ring {
		frame := p.read(page, Scanned)
		for _, next := range p.take(100) {
			require.True(t, p.Recycle(frame, hashOf(next)))
		}
		a.runGhostOps()
		assert.Zero(t, a.ghosts.take(hashOf(page)))
	}
	assert.Equal(t, before, a.hand, "a ring ages nobody")
	a.sweep()
	p.getAll(p.take(len(ring)), 1)
	assert.Zero(t, p.held(ring))
	assert.EqualValues(t, 1, p.held(others))
}

func TestRingThatReadsAheadTakesNoTimeOnTheClock(t *testing.T) {
	p := full(NewAdaptive, 256)
	a := p.policy.(*adaptive)
	before := a.hand
	for page := range 1000 {
		a.Evict(7, hashOf(-page))
		a.Admit(7, hashOf(-page-1), ScannedAhead)
		a.Admit(7, hashOf(-page-1), Scanned)
	}
	assert.Equal(t, before, a.hand)
}

func TestPrefetchedPagesWaitForTheirReader(t *testing.T) {
	for _, frames := range sizes() {
		for _, hotPages := range []int{frames / 2, frames} {
			p := newTestPool(NewAdaptive, frames)
			hot, scan, lead := p.hotSet(hotPages), p.take(5*frames), frames/4
			for i, page := range scan {
				p.read(page, Prefetched)
				if i >= lead {
					frame, ok := p.frameOf[scan[i-lead]]
					require.True(t, ok, "%d frames, page %d", frames, i-lead)
					p.Admit(frame, hashOf(scan[i-lead]), Demanded)
					p.getAll(scan[i-lead:][:1], 3)
				}
			}
			assert.Greater(t, p.held(hot)*float64(hotPages), 0.95*float64(frames/2), "%d frames", frames)
		}
	}
}

func TestUnusedPrefetchesAgeOut(t *testing.T) {
	for _, frames := range sizes() {
		p := full(NewAdaptive, frames)
		unused := p.take(frames / 4)
		for _, page := range unused {
			p.read(page, Prefetched)
		}
		p.getAll(p.take(2*frames), 1)
		assert.Zero(t, p.held(unused), "%d frames", frames)
	}
}

func TestAGhostCountsAtTheFirstUse(t *testing.T) {
	p := NewAdaptive(64, 64, allClean).(*adaptive)
	p.Admit(0, hashOf(7), Demanded)
	p.Evict(0, hashOf(7))
	p.Admit(1, hashOf(7), Prefetched)
	assert.Equal(t, prefetched, p.records[1].class)
	p.Admit(1, hashOf(7), Demanded)
	p.runGhostOps()
	assert.GreaterOrEqual(t, p.records[1].class, reused)

	p.Forget(1)
	p.Admit(2, hashOf(7), Demanded)
	p.runGhostOps()
	assert.Equal(t, newcomer, p.records[2].class, "a page that was dropped has no past")
}

func TestNoCallSweepsALargePool(t *testing.T) {
	const frames = 1 << 14
	s := NewSimulator(NewAdaptive, frames)
	a := s.policy.(*adaptive)
	most := 0
	for page := range frames {
		a.hand.passed = 0
		s.Miss(hashOf(page), Demanded, nil)
		most = max(most, a.hand.passed)
	}
	for frame := range mapping.Slot(frames) {
		s.usage.counts[frame].Store(maxHits)
	}
	frame, passed := a.Next(Dirty)
	assert.NotEqual(t, mapping.NoSlot, frame)
	assert.LessOrEqual(t, max(most, passed), 4096)
}

func TestMemoryForEachFrame(t *testing.T) {
	const frames = 1 << 16
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	NewAdaptive(frames, frames, allClean).Next(Clean)
	runtime.ReadMemStats(&after)
	assert.LessOrEqual(t, after.TotalAlloc-before.TotalAlloc, uint64(36*frames))
}
