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

// Batches is how many results of [Policy.Batched] a pool should use.
const Batches = 16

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

// A reservation is a victim, and the calls that the clock has yet to hear of.
type reservation struct {
	frame             mapping.Slot
	evicted, admitted bool
	oldHash, newHash  uint64
}

func (a *adaptive) Batched() Policy { return &batch{adaptive: a} }

func (b *batch) Next(need Need) (_ mapping.Slot, passed int) {
	size := int(b.batchSize.Load())
	if size > 1 && need == (Need{Limit: WriteFailed}) {
		b.batchMu.Lock()
		frame := b.take()
		if frame == mapping.NoSlot {
			passed = b.refill(size, need)
			frame = b.take()
		}
		b.batchMu.Unlock()
		if frame != mapping.NoSlot {
			return frame, passed
		}
	}
	frame, more := b.adaptive.Next(need)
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
func (b *batch) refill(size int, need Need) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.report()
	b.hand.passed, b.taken, b.filled = 0, 0, 0
	for b.filled < size {
		b.tick()
		frame := b.choose(need, 0)
		if frame == mapping.NoSlot || b.records[frame].nominated > 0 {
			break
		}
		b.nominate(frame)
		b.records[frame].stage = reserved
		b.reservations[b.filled] = reservation{frame: frame}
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
		if v.evicted {
			b.leaveGhost(v.frame, v.oldHash)
		}
		if v.admitted {
			b.startRecord(v.frame, v.newHash, Demanded)
		}
	}
}

// find returns the reservation of a frame that was handed out, or nil.
func (b *batch) find(frame mapping.Slot) *reservation {
	for i := b.taken - 1; i >= 0; i-- {
		if v := &b.reservations[i]; v.frame == frame && !v.admitted {
			return v
		}
	}
	return nil
}

func (b *batch) Evict(frame mapping.Slot, hash uint64) {
	b.batchMu.Lock()
	v := b.find(frame)
	if v != nil {
		v.evicted, v.oldHash = true, hash
	}
	b.batchMu.Unlock()
	if v == nil {
		b.adaptive.Evict(frame, hash)
	}
}

func (b *batch) Admit(frame mapping.Slot, hash uint64, origin Origin) {
	b.batchMu.Lock()
	v := b.find(frame)
	deferred := v != nil && origin == Demanded
	if deferred {
		v.admitted, v.newHash = true, hash
		b.takeHits(frame) // Those to come are the new page's.
	}
	b.batchMu.Unlock()
	if !deferred {
		b.adaptive.Admit(frame, hash, origin)
	}
}
