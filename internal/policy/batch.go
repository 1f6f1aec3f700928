package policy

import (
	"github.com/bufmap/bufmap/internal/lwlock"
	"github.com/bufmap/bufmap/mapping"
)

// A batch is up to maxBatch victims, and one for every framesPerBatched frames. So
// [Batches] of them reserve an eighth of the pool at most.
const (
	maxBatch         = 16
	framesPerBatched = 8 * Batches
)

// Batches is how many results of [Policy.NewBatch] a pool should use.
const Batches = 16

// A Batch is a [Policy] for the usual miss, which is on demand and through no ring.
type Batch interface {
	// Next is the policy's, but the victim was chosen some misses ago, perhaps under
	// another limit. It may be passed over, and evicted later through the policy itself.
	Next(limit Status) (frame mapping.Slot, passed int)
	// Replace is Evict and then Admit, for a frame that Next gave. The policy may
	// hear of it only some misses later.
	Replace(frame mapping.Slot, oldHash, newHash uint64)
}

// Unbatched is a [Batch] that tells its policy everything at once.
type Unbatched struct{ Policy Policy }

// Next nominates a victim.
func (u Unbatched) Next(limit Status) (mapping.Slot, int) { return u.Policy.Next(limit) }

// Replace is Evict and then Admit.
func (u Unbatched) Replace(frame mapping.Slot, oldHash, newHash uint64) {
	u.Policy.Evict(frame, oldHash)
	u.Policy.Admit(frame, newHash, Demanded)
}

// A batch stands between some of a pool's goroutines and the learning clock, as in
// BP-Wrapper (Ding, Jiang and Zhang, ICDE 2009). It reserves several victims under the
// clock's lock, hands them out under its own, and reports what became of them when it
// comes back for more. Until then the clock leaves their records and hits alone.
//
// A reservation can end early: it lapses as any nomination does, or somebody takes the
// frame by another way. That changes the clock's epoch, and every batch starts afresh,
// so that none hands out a frame whose page it knows nothing of.
type batch struct {
	*adaptive
	_ [lwlock.CacheLine]byte

	batchMu       lwlock.Mutex // comes before the clock's
	reservedIn    uint32       // an epoch
	taken, filled int
	reservations  [maxBatch]reservation
	_             [lwlock.CacheLine]byte
}

// A reservation is a victim, and what has become of it.
type reservation struct {
	frame            mapping.Slot
	replaced         bool
	oldHash, newHash uint64
}

func (a *adaptive) NewBatch() Batch { return &batch{adaptive: a} }

func (b *batch) Next(limit Status) (_ mapping.Slot, passed int) {
	if size := int(b.batchSize.Load()); size > 1 {
		b.batchMu.Lock()
		frame := b.take()
		if frame == mapping.NoSlot {
			passed = b.refill(size, limit)
			frame = b.take()
		}
		b.batchMu.Unlock()
		if frame != mapping.NoSlot {
			return frame, passed
		}
	}
	frame, more := b.adaptive.Next(limit)
	return frame, passed + more
}

// take returns the next victim that has had no hit since it was reserved, or NoSlot.
func (b *batch) take() mapping.Slot {
	for b.taken < b.filled && b.reservedIn == b.epoch.Load() {
		frame := b.reservations[b.taken].frame
		b.taken++
		if b.hits(frame) == 0 {
			return frame
		}
	}
	return mapping.NoSlot
}

// refill returns how many frames the hand passed.
func (b *batch) refill(size int, limit Status) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.report()
	b.hand.passed, b.taken, b.filled = 0, 0, 0
	for b.filled < size {
		b.tick()
		frame := b.choose(limit, 0)
		if frame == mapping.NoSlot || b.records[frame].nominated > 0 {
			break
		}
		b.nominate(frame)
		b.records[frame].stage = reserved
		v := &b.reservations[b.filled]
		v.frame, v.replaced = frame, false
		b.filled++
	}
	b.reservedIn = b.epoch.Load()
	return b.hand.passed
}

// report ends the reservations that still stand.
func (b *batch) report() {
	for i := range b.reservations[:b.filled] {
		v := &b.reservations[i]
		r := &b.records[v.frame]
		if r.stage != reserved {
			continue
		}
		r.stage = steady
		if i >= b.taken { // The miss that it was meant for never came.
			r.nominated = 0
			b.hand.credit += passesPerMiss
		}
		if v.replaced {
			b.leaveGhost(v.frame, v.oldHash)
			b.startRecord(v.frame, v.newHash, Demanded)
		}
	}
}

func (b *batch) Replace(frame mapping.Slot, oldHash, newHash uint64) {
	b.batchMu.Lock()
	for i := b.taken - 1; i >= 0; i-- {
		if v := &b.reservations[i]; v.frame == frame && !v.replaced {
			v.replaced, v.oldHash, v.newHash = true, oldHash, newHash
			b.batchMu.Unlock()
			b.takeHits(frame) // Those to come are the new page's.
			return
		}
	}
	b.batchMu.Unlock()
	Unbatched{b.adaptive}.Replace(frame, oldHash, newHash)
}
