package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// A batched policy sends one goroutine's misses through a Batch, as a pool does.
type batched struct {
	Policy
	batch   Batch
	victim  mapping.Slot
	oldHash uint64
}

func through(p Policy, b Batch) Policy { return &batched{Policy: p, batch: b, victim: mapping.NoSlot} }

func (b *batched) Next(limit Status) (mapping.Slot, int) { return b.batch.Next(limit) }
func (b *batched) Evict(frame mapping.Slot, hash uint64) { b.victim, b.oldHash = frame, hash }

func (b *batched) Admit(frame mapping.Slot, hash uint64, origin Origin) {
	if frame == b.victim {
		b.batch.Replace(frame, b.oldHash, hash)
	} else {
		b.Policy.Admit(frame, hash, origin)
	}
	b.victim = mapping.NoSlot
}

// inBatches returns a full pool, and a batch that has handed out one of its victims.
func inBatches(frames int) (*testPool, *batch) {
	p := full(NewAdaptive, frames)
	b := p.policy.NewBatch().(*batch)
	b.Next(Dirty)
	return p, b
}

func TestBatchesMissAsOftenAsThePolicyAlone(t *testing.T) {
	const frames = 2048
	misses := func(batches int) float64 {
		p := newTestPool(NewAdaptive, frames)
		ways := []Policy{p.policy}
		if batches > 0 {
			ways = nil
		}
		for range batches {
			ways = append(ways, through(p.policy, p.policy.NewBatch()))
		}
		for page := range skewed(16*frames, 100_000) {
			p.policy = ways[hashOf(p.misses)%uint64(len(ways))]
			p.getAll([]int{page}, 2) // The second is part of a burst.
		}
		return float64(p.misses)
	}
	alone := misses(0)
	assert.InEpsilon(t, alone, misses(1), 0.01)
	assert.InEpsilon(t, alone, misses(Batches), 0.02)
}

func TestBatchedMissesTakeNoLockOfThePolicy(t *testing.T) {
	p, b := inBatches(4096)
	a := p.policy.(*adaptive)
	a.mu.Lock()
	var frames []mapping.Slot
	for page := range maxBatch - 1 {
		frame, _ := b.Next(Dirty)
		b.Replace(frame, p.hashes[frame], hashOf(-1-page))
		frames = append(frames, frame)
	}
	a.mu.Unlock()
	b.Next(Dirty)
	for _, frame := range frames {
		assert.False(t, a.Cold(frame), "the policy has heard of the new page")
	}
}

func TestBatchPassesOverAVictimThatWasUsed(t *testing.T) {
	p, b := inBatches(4096)
	p.Hit(b.reservations[1].frame)
	frame, _ := b.Next(Dirty)
	assert.Equal(t, b.reservations[2].frame, frame)
}

func TestBatchHandsOutNoFrameThatWasTakenMeanwhile(t *testing.T) {
	p, b := inBatches(4096)
	taken := b.reservations[1].frame
	p.policy.Evict(taken, p.hashes[taken])
	p.policy.Admit(taken, hashOf(-1), Prefetched)
	for range maxBatch {
		frame, _ := b.Next(Dirty)
		require.NotEqual(t, taken, frame)
	}
}

func TestIdleBatchLosesItsReservations(t *testing.T) {
	const frames = 2048
	p, b := inBatches(frames)
	p.getAll(p.take(frames), 1)
	for _, v := range b.reservations {
		assert.NotEqual(t, reserved, b.records[v.frame].stage)
	}
	assert.Equal(t, mapping.NoSlot, b.take())
}

func TestMovedPageKeepsItsHeat(t *testing.T) {
	eachPolicy(t, func(t *testing.T, newPolicy Constructor) {
		p := full(newPolicy, 1024)
		p.getAll([]int{7}, 3)
		hot := p.policy.Heat(7)
		require.Greater(t, hot, p.policy.Heat(3))
		p.policy.Evict(3, hashOf(3))
		p.policy.Move(7, 3)
		assert.Equal(t, hot, p.policy.Heat(3))
		assert.Zero(t, p.policy.Heat(7))
	})
}
