package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/mapping"
)

func TestSimulatorUsesEmptyFramesFirst(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		s, page := NewSimulator(newPolicy, 3), 0
		miss := func(want mapping.Slot, wantEvicted bool, bank ...mapping.Slot) {
			t.Helper()
			page++
			frame, evicted := s.Miss(hashOf(page), Demanded, bank)
			assert.Equal(t, want, frame)
			assert.Equal(t, wantEvicted, evicted)
		}
		miss(0, false)
		miss(1, false)
		miss(1, true, 1) // A full bank evicts although the pool has room.
		s.Drop(0)
		miss(0, false)
		miss(2, false)
		_, evicted := s.Miss(hashOf(0), Demanded, nil)
		assert.True(t, evicted)
	})
}

func TestSimulatorRecyclesOnlyAColdFrame(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		s := NewSimulator(newPolicy, 8)
		frame, _ := s.Miss(hashOf(1), Scanned, nil)
		assert.True(t, s.Recycle(frame, hashOf(2)))
		s.Hit(frame)
		assert.False(t, s.Recycle(frame, hashOf(3)))
	})
}
