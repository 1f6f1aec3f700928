package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

func TestVictimsThatWaitForTheirWriteAreNotNominatedTwice(t *testing.T) {
	for _, frames := range sizes() {
		p := full(NewAdaptive, frames)
		var waiting []mapping.Slot
		listed := make([]bool, frames)
		for _, page := range p.take(3 * frames) {
			for len(waiting) < frames/16 {
				frame, _ := p.policy.Next(Dirty)
				require.False(t, listed[frame])
				waiting, listed[frame] = append(waiting, frame), true
			}
			frame := waiting[0]
			waiting, listed[frame] = waiting[1:], false
			require.True(t, p.policy.Cold(frame))
			p.policy.Evict(frame, p.hashes[frame])
			p.Admit(frame, hashOf(page), Demanded)
		}
		assert.Equal(t, 3*frames+frames/16-1, p.statusCalls, "one for each nomination")
	}
}

func TestATouchOutlastsItsUsageCount(t *testing.T) {
	p := full(NewAdaptive, 1024)
	frame, _ := p.policy.Next(Dirty)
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
	frame, _ := p.policy.Next(Dirty)
	require.Equal(t, lost, frame)
	p.getAll(p.take(256), 1)
	assert.Contains(t, p.frameOf, -1)
	p.getAll(p.take(512), 1)
	assert.NotContains(t, p.frameOf, -1)
}

func TestReadersCannotKeepEveryFrameOutOfReach(t *testing.T) {
	var usage Usage
	a := NewAdaptive(2, 2, func(frame mapping.Slot) Status {
		Touch(&usage, mapping.Slot(1)) // After each sweep, and before its turn.
		return []Status{InUse, Clean}[frame]
	})
	usage = a.Usage()
	a.Admit(1, hashOf(1), Demanded)
	frame, _ := a.Next(Dirty)
	assert.EqualValues(t, 1, frame)
}

// The laboratory counts on this: a recording does not say which pages were changed.
func TestDirtyPagesGoInTheirTurn(t *testing.T) {
	misses := func(dirtyShare float64) int {
		p, rng := newTestPool(NewAdaptive, 500), seeded()
		for page := range skewed(10_000, 10_000) {
			if frame := p.get(page); rng.Float64() < dirtyShare {
				p.statuses[frame] = Dirty
			}
		}
		return p.misses
	}
	assert.Equal(t, misses(0), misses(0.3))
}
