package policy

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

var forFreelist = Need{Limit: Dirty, Background: true}

func TestTheFreelistGetsNoFrameTwice(t *testing.T) {
	for _, frames := range sizes() {
		p := full(NewAdaptive, frames)
		var freelist []mapping.Slot
		listed := make([]bool, frames)
		for _, page := range p.take(3 * frames) {
			for len(freelist) < frames/16 {
				frame, _ := p.policy.Next(forFreelist)
				require.False(t, listed[frame])
				freelist, listed[frame] = append(freelist, frame), true
			}
			frame := freelist[0]
			freelist, listed[frame] = freelist[1:], false
			require.True(t, p.policy.Cold(frame))
			p.policy.Evict(frame, p.hashes[frame])
			p.Admit(frame, hashOf(page), Demanded)
		}
		assert.Equal(t, 3*frames+frames/16-1, p.statusCalls, "one for each nomination")
	}
}

func TestATouchOutlastsItsUsageCount(t *testing.T) {
	p := full(NewAdaptive, 1024)
	frame, _ := p.policy.Next(forFreelist)
	p.Hit(frame)
	p.statuses[frame] = InUse
	for _, page := range p.take(300) {
		p.get(page)
		require.False(t, p.policy.Cold(frame))
	}
	assert.Zero(t, p.usage.counts[frame].Load())
}

func TestALostNominationComesUpAgain(t *testing.T) {
	p := newTestPool(NewAdaptive, 1024)
	p.getAll(p.take(1023), 1)
	lost := p.read(-1, Scanned)
	p.policy.(*adaptive).sweep()
	frame, _ := p.policy.Next(forFreelist)
	require.Equal(t, lost, frame)
	p.getAll(p.take(256), 1)
	assert.Contains(t, p.frameOf, -1)
	p.getAll(p.take(512), 1)
	assert.NotContains(t, p.frameOf, -1)
}

func TestOnlyAFetchTakesAFrameThatIsNominatedAlready(t *testing.T) {
	p := full(NewAdaptive, 1)
	for _, step := range []struct {
		need Need
		want mapping.Slot
	}{{forFreelist, 0}, {forFreelist, mapping.NoSlot}, {Need{}, 0}} {
		got, _ := p.policy.Next(step.need)
		assert.Equal(t, step.want, got)
	}
}

func TestReadersCannotKeepEveryFrameOutOfReach(t *testing.T) {
	var usage Usage
	a := NewAdaptive(2, 2, func(frame mapping.Slot) Status {
		Touch(&usage, mapping.Slot(1)) // After each sweep, and before its turn.
		return []Status{InUse, Clean}[frame]
	})
	usage = a.Usage()
	a.Admit(1, hashOf(1), Demanded)
	frame, _ := a.Next(Need{Limit: Dirty})
	assert.EqualValues(t, 1, frame)
}

func TestAFetchPrefersACleanFrame(t *testing.T) {
	for name, dirty := range map[string]func(i int) bool{
		"interleaved": func(i int) bool { return i%4 == 0 },
		"first":       func(i int) bool { return i < 256 },
		"last":        func(i int) bool { return i >= 768 },
	} {
		p := full(NewAdaptive, 1024)
		for i := range p.statuses {
			if dirty(i) {
				p.statuses[i] = Dirty
			}
		}
		p.getAll(p.take(700), 1)
		assert.Zero(t, p.writes, name)
	}
}

func TestTheWriterIsGivenTheColdestFrameEvenIfDirty(t *testing.T) {
	p := full(NewAdaptive, 1024)
	p.getAll(p.take(1), 1)
	coldest := slices.Collect(p.policy.Upcoming(1))[0]
	p.statuses[coldest] = Dirty
	forFetch, _ := p.policy.Next(Need{Limit: Dirty})
	forWriter, _ := p.policy.Next(forFreelist)
	assert.NotEqual(t, coldest, forFetch)
	assert.Equal(t, coldest, forWriter)
}

func TestDirtyPagesDoNotFillThePool(t *testing.T) {
	skipIfShort(t)
	misses := func(dirtyShare float64) int {
		p, rng := newTestPool(NewAdaptive, 500), seeded()
		for page := range skewed(10_000, 100_000) {
			if frame := p.get(page); rng.Float64() < dirtyShare {
				p.statuses[frame] = Dirty
			}
		}
		return p.misses
	}
	clean := misses(0)
	for _, share := range []float64{0.02, 0.3, 0.8} {
		assert.InEpsilon(t, clean, misses(share), 0.02, "%v of the references dirty their page", share)
	}
}
