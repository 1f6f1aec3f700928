package bufpool

import (
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
)

// This file has every change of a frame's state. The package's doc draws the phases.
//
//	from                    event           to
//	----                    -----           --
//	empty, clean or unread  claimForReuse   claimed, if the frame is idle
//	claimed                 cancelClaim     what it was: a View has the page (rule 14)
//	claimed                 publish         reading; queued; or clean, after a move
//	claimed                 discard         dropped: it is to get no page after all
//	queued or unread        beginRead       reading
//	queued                  cancelRead      unread
//	clean and locked        beginReread     reading, and still valid
//	reading                 endRead         clean; dirty, for a Create; or unread, on failure
//	clean or writing        markDirty       dirty; or writing, and dirty as well
//	dirty                   beginWrite      writing
//	writing                 endWrite        clean; or dirty, on failure or after markDirty
//	any that is mapped      claimToInspect  the same, and claimed: hits go on
//	mapped and claimed      endClaim        what it was
//	mapped and claimed      drop            dropped; a read or a write ends with no effect
//	dropped, without I/O    claimToUnmap    dropped and claimed
//	unread and unpinned     claimToUnmap    dropped and claimed
//	dropped and claimed     endUnmap        dropped, and no longer mapped
//	dropped and unpinned    free            empty
//
// An unread frame is mapped, and neither valid nor being read. Clean, dirty and writing
// frames are valid.
//
// The other events leave the phase as it is. A hit of Get is one atomic add, which
// cannot look first, so any frame may carry a stray pin for a moment. Every transition
// therefore leaves others' pins as it finds them.

// A transition is allowed if the state has every bit that it needs, and none that it bars.
type transition struct{ needs, bars, clears, sets state }

// try makes the transition if it is allowed. It returns the state that it left, or
// that refused it, and the one before.
func (f *frame) try(t transition) (now, old state, ok bool) {
	for {
		old = f.state()
		if old&(t.needs|t.bars) != t.needs {
			return old, old, false
		}
		now = old&^(t.clears|t.sets&^pinBits) + t.sets
		if f.word.CompareAndSwap(uint64(old), uint64(now)) {
			return now.checked(), old, true
		}
	}
}

// must makes a transition that nobody else can prevent, and returns the new state.
func (f *frame) must(t transition) state {
	now, _, ok := f.try(t)
	if !ok {
		panic(fmt.Sprintf("bufpool: frame %d is in state %#x, which does not allow %#x", f.slot, now, t))
	}
	return now
}

// may reports whether it has made the transition.
func (f *frame) may(t transition) bool {
	_, _, ok := f.try(t)
	return ok
}

// checked returns s. In builds that check invariants, it panics if s is impossible.
func (s state) checked() state {
	if invariants.Enabled && !s.possible() {
		panic(fmt.Sprintf("bufpool: a frame is in the impossible state %#x", s))
	}
	return s
}

func (s state) possible() bool {
	implies := func(these, those state) bool { return !s.has(these) || s.has(those) }
	excludes := func(these, those state) bool { return !s.has(these) || !s.has(those) }
	if s&pinBits == pinBits {
		return true // A pin too few has borrowed from the flags, and finishUnpin will say so.
	}
	return implies(valid|queued|reading|writing, mapped) && implies(prefetched, mapped|claimed) &&
		implies(dirty|writing, valid|dropped) && implies(dirty|writing, onDirtyList) &&
		implies(writeFailed, dirty|writing|dropped) &&
		excludes(valid, queued|dropped) && excludes(queued, reading|dropped) && excludes(reading, writing)
}

// Pins and hits. Each returns the new state.

func (f *frame) add(delta state) state { return state(f.word.Add(uint64(delta))).checked() }

func (f *frame) pin() state            { return f.add(onePin) }
func (f *frame) pinAndCountHit() state { return f.add(onePin + oneHit) }
func (f *frame) countHit() state       { return f.add(oneHit) }
func (f *frame) unpin() state          { return f.add(^(onePin - 1)) }

// takeHits empties the count of hits if it is high, and returns how many it took.
func (f *frame) takeHits() int64 {
	now, old, _ := f.try(transition{needs: hitsHigh, clears: hitBits})
	return old.hits() - now.hits()
}

// Reuse.

func (f *frame) claimForReuse(needs state) (old state, ok bool) {
	_, old, ok = f.try(transition{needs: needs, bars: pinBits | busy | dropped | dirty, clears: valid | mapped, sets: claimed})
	return old, ok
}

func (f *frame) cancelClaim(old state) state {
	return f.must(transition{needs: claimed, bars: mapped, clears: claimed, sets: old & (valid | mapped)})
}

// The phases that publish leads to.
const (
	toRead     = reading + onePin
	toPrefetch = queued | prefetched
	toPrewarm  = reading
	moved      = valid
)

func (f *frame) publish(phase state) state {
	return f.must(transition{needs: claimed, bars: mapped, clears: claimed | readerBias, sets: mapped | phase})
}

func (f *frame) discard() state {
	return f.must(transition{needs: claimed, bars: mapped, clears: claimed | readerBias, sets: dropped})
}

// Reading and writing.

// beginRead needs the frame to be pinned, or else to be in the given phase: queued.
func (f *frame) beginRead(from state) bool {
	return f.may(transition{needs: mapped | from, bars: valid | reading | dropped, clears: queued, sets: reading})
}

func (f *frame) beginReread() bool { return f.may(transition{needs: valid, sets: reading}) }

func (f *frame) cancelRead() state {
	now, _, _ := f.try(transition{needs: queued, bars: pinBits, clears: queued})
	return now
}

func (f *frame) endRead(outcome state) state { return f.endIO(reading, outcome) }

func (f *frame) markDirty() { f.must(transition{needs: onDirtyList, sets: dirty}) }

// beginWrite returns the state that refused it, if one did.
func (f *frame) beginWrite() (state, bool) {
	now, _, ok := f.try(transition{needs: valid | dirty, bars: writing | claimed, clears: dirty, sets: writing})
	return now, ok
}

func (f *frame) endWrite(outcome state) state { return f.endIO(writing, outcome) }

// endIO gives the page the outcome's flags, unless it was dropped meanwhile (rule 8).
func (f *frame) endIO(io, outcome state) state {
	if now, _, ok := f.try(transition{needs: io, bars: dropped, clears: io | writeFailed, sets: outcome}); ok {
		return now
	}
	return f.must(transition{needs: io | dropped, clears: io})
}

// Inspecting and dropping.

// claimToInspect returns the state that it left, or that refused it.
func (f *frame) claimToInspect() (state, bool) {
	now, _, ok := f.try(transition{needs: mapped, bars: claimed, sets: claimed})
	return now, ok
}

func (f *frame) endClaim() state { return f.must(transition{needs: mapped | claimed, clears: claimed}) }

func (f *frame) drop() state {
	return f.must(transition{needs: mapped | claimed, clears: claimed | valid | dirty | queued, sets: dropped})
}

// claimToUnmap leaves the key and the bytes alone, so for a dropped page it need not
// wait for pins (rule 8). An unread page's pins are of those who may yet read it (rule 7).
func (f *frame) claimToUnmap() bool {
	return f.may(transition{needs: mapped | dropped, bars: busy, sets: claimed}) ||
		f.may(transition{needs: mapped, bars: valid | busy | pinBits, sets: claimed | dropped})
}

func (f *frame) endUnmap() state {
	return f.must(transition{needs: mapped | claimed | dropped, clears: mapped | claimed})
}

func (f *frame) free() (state, bool) {
	now, _, ok := f.try(transition{needs: dropped, bars: mapped | busy | pinBits, clears: dropped | dirty | writeFailed})
	return now, ok
}

// Flags that stand beside the phase. Those that return a bool report whether they
// made the change.

func (f *frame) setBias()   { f.may(transition{needs: valid, sets: readerBias}) }
func (f *frame) clearBias() { f.must(transition{clears: readerBias}) }
func (f *frame) clearPrefetched() bool {
	return f.may(transition{needs: prefetched, clears: prefetched})
}
func (f *frame) beginDrain() bool         { return f.may(transition{bars: draining, sets: draining}) }
func (f *frame) endDrain() state          { return f.must(transition{needs: draining, clears: draining}) }
func (f *frame) joinList(flag state) bool { return f.may(transition{bars: flag, sets: flag}) }
func (f *frame) leaveList(flag state)     { f.must(transition{needs: flag, clears: flag}) }
func (f *frame) joinDirtyList() bool      { return f.may(transition{bars: onDirtyList, sets: onDirtyList}) }
func (f *frame) addWaiter() state         { return f.must(transition{sets: hasWaiters}) }
func (f *frame) clearWaiters()            { f.must(transition{clears: hasWaiters}) }
func (f *frame) markClosed() state        { return f.must(transition{sets: poolClosed}) }

// The miss curve's flags are hints, which anybody may change in any phase.

func (f *frame) joinSample()  { f.may(transition{bars: sampled, sets: sampled}) }
func (f *frame) leaveSample() { f.may(transition{needs: sampled, clears: sampled | watched}) }
func (f *frame) watch()       { f.may(transition{needs: sampled, bars: watched, sets: watched}) }
func (f *frame) unwatch()     { f.may(transition{needs: watched, clears: watched}) }

// leaveDirtyList refuses a pinned frame, which may be locked for changing.
func (f *frame) leaveDirtyList() bool {
	return f.may(transition{needs: onDirtyList, bars: dirty | writing | pinBits, clears: onDirtyList})
}

func (f *frame) leaveDirtyListForReuse() bool {
	return f.may(transition{needs: onDirtyList | claimed, bars: mapped, clears: onDirtyList})
}

// What follows a transition.

// cleanUp follows every transition that ends some work on f or takes its last pin, and
// that left the state as s. It clears away a page that is of no more use, and wakes
// the frame's waiters. Because whoever comes last does this, a drop or a fetch that is
// cancelled can simply leave.
func (p *Pool[K]) cleanUp(f *frame, s state) {
	seen := s
	if !s.has(valid | busy) {
		if f.claimToUnmap() {
			p.prefetcher.forget(f)
			p.policy.Forget(f.slot)
			p.mapper.Delete(key.From[K](f.key))
			seen |= f.endUnmap()
		}
		if now, ok := f.free(); ok {
			p.addToFreelist(&p.freelist.empty, f)
			seen |= now
		}
	}
	if seen.has(hasWaiters) {
		p.wake(f)
	}
}

// inspect claims f so that its key may be read (rule 1), and no write may begin, until
// endClaim or drop. It fails if f holds no page.
func (p *Pool[K]) inspect(f *frame) (state, bool) {
	for {
		if s, ok := f.claimToInspect(); ok || !s.isClaimed() {
			return s, ok
		}
		_ = p.waitWhile(context.Background(), f, state.isClaimed) // A claim never spans I/O.
	}
}

// keyOf returns the key that is mapped to f, if there is one.
func (p *Pool[K]) keyOf(f *frame) (k K, ok bool) {
	if _, ok = p.inspect(f); ok {
		k = key.From[K](f.key)
		p.cleanUp(f, f.endClaim())
	}
	return k, ok
}
