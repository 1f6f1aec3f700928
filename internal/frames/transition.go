package frames

import (
	"context"
	"fmt"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
)

// This file has every change of a frame's state. The package's doc draws the phases.
//
//	from                    event        to
//	----                    -----        --
//	empty, clean or unread  Claim        claimed; or as it was, if a View has it (rule 14)
//	claimed                 Publish      reading; queued; or clean, after a move
//	claimed                 Discard      dropped: it is to get no page after all
//	queued or unread        BeginRead    reading
//	queued                  CancelRead   unread
//	clean and locked        BeginReread  reading, and still valid
//	reading                 EndRead      clean; dirty, for a Create; or unread, on failure
//	clean or writing        MarkDirty    dirty; or writing, and dirty as well
//	dirty                   BeginWrite   writing
//	writing                 EndWrite     clean; or dirty, on failure or after MarkDirty
//	any that is mapped      Inspect      as it was, after a claim during which hits go on
//	any that is mapped      Drop         dropped; a read or a write ends with no effect
//	dropped, without I/O    cleanUp      no longer mapped; and empty, once it is unpinned
//	unread and unpinned     cleanUp      empty
//
// An unread frame is mapped, and neither valid nor being read. Clean, dirty and writing
// frames are valid. The other events leave the phase as it is.
//
// A hit of Get is one atomic add, which cannot look first, so any frame may carry a stray
// pin for a moment. Every transition therefore leaves others' pins as it finds them.

// A transition is allowed if the state has every bit that it needs, and none that it bars.
type transition struct{ needs, bars, clears, sets State }

// try makes the transition if it is allowed. It returns the state that it left, or
// that refused it, and the one before.
func (f *Frame) try(t transition) (now, old State, ok bool) {
	for {
		old = f.State()
		if old&(t.needs|t.bars) != t.needs {
			return old, old, false
		}
		now = old&^(t.clears|t.sets&^Pinned) + t.sets
		if f.word.CompareAndSwap(uint64(old), uint64(now)) {
			return now.checked(), old, true
		}
	}
}

// must makes a transition that nobody else can prevent, and returns the new state.
func (f *Frame) must(t transition) State {
	now, _, ok := f.try(t)
	if !ok {
		panic(fmt.Sprintf("bufpool: frame %d is in state %#x, which does not allow %#x", f.Slot, now, t))
	}
	return now
}

// may reports whether it has made the transition.
func (f *Frame) may(t transition) bool {
	_, _, ok := f.try(t)
	return ok
}

// checked returns s. In builds that check invariants, it panics if s is impossible.
func (s State) checked() State {
	if invariants.Enabled && !s.possible() {
		panic(fmt.Sprintf("bufpool: a frame is in the impossible state %#x", s))
	}
	return s
}

func (s State) possible() bool {
	implies := func(these, those State) bool { return !s.Has(these) || s.Has(those) }
	excludes := func(these, those State) bool { return !s.Has(these) || !s.Has(those) }
	if s&Pinned == Pinned {
		return true // A pin too few has borrowed from the flags, and FinishUnpin will say so.
	}
	return implies(Valid|Queued|Reading|Writing, Mapped) && implies(Prefetched, Mapped|Claimed) &&
		implies(Dirty|Writing, Valid|Dropped) && implies(Dirty|Writing, OnDirtyList) &&
		implies(WriteFailed|Created, Dirty|Writing) &&
		excludes(Valid, Queued|Dropped) && excludes(Queued, Reading|Dropped) && excludes(Reading, Writing)
}

// cleanUp follows every transition that ends some work on f or takes its last pin, and
// that left the state as s. It clears away a page that is of no more use, and wakes
// the frame's waiters. Because whoever comes last does this, a drop or a fetch that is
// cancelled can simply leave.
func (t *Table) cleanUp(f *Frame, s State) {
	if !s.Has(Valid | busy) {
		// Unmapping leaves the key and the bytes alone, so for a dropped page it need not wait
		// for pins (rule 8). An unread page's pins are of those who may yet read it (rule 7).
		if f.may(transition{needs: Mapped | Dropped, bars: busy, sets: Claimed}) ||
			f.may(transition{needs: Mapped, bars: Valid | busy | Pinned, sets: Claimed | Dropped}) {
			t.ClearPrefetched(f)
			t.unmap(f)
			s |= f.must(transition{needs: Mapped | Claimed | Dropped, clears: Mapped | Claimed})
		}
		now, _, freed := f.try(transition{needs: Dropped, bars: Mapped | busy | Pinned, clears: Dropped | Dirty})
		t.listIfEmpty(f, freed)
		s |= now
	}
	if s.Has(hasWaiters) {
		t.wake(f)
	}
}

func (f *Frame) add(delta State) State { return State(f.word.Add(uint64(delta))).checked() }

// Pin pins f, and returns the new state, which may be any.
func (f *Frame) Pin() State { return f.add(onePin) }

// PinAndCountHit is Pin for a fetch that expects a hit. If it is none, TakeBackHit must follow.
func (f *Frame) PinAndCountHit() State { return f.add(onePin + oneHit) }

// TakeBackHit takes the hit off the total, since it may have left the frame already.
func (t *Table) TakeBackHit(f *Frame) { t.hits.Add(f.takeHits() - 1) }

// CountHit counts a hit on f.
func (t *Table) CountHit(f *Frame) {
	if f.add(oneHit).Has(hitsHigh) {
		t.hits.Add(f.takeHits())
	}
}

// takeHits empties the count of hits if it is high, and returns how many it took.
func (f *Frame) takeHits() int64 {
	now, old, _ := f.try(transition{needs: hitsHigh, clears: ^(oneHit - 1)})
	return old.Hits() - now.Hits()
}

// Unpin drops one pin of f.
func (t *Table) Unpin(f *Frame) {
	if s, done := f.BeginUnpin(); !done {
		t.FinishUnpin(f, s)
	}
}

// BeginUnpin is the part of Unpin that inlines.
func (f *Frame) BeginUnpin() (_ State, done bool) {
	s := f.add(^(onePin - 1))
	return s, s&(Valid|hasWaiters|PinsHigh) == Valid
}

// FinishUnpin is the rest of Unpin.
func (t *Table) FinishUnpin(f *Frame, s State) {
	switch s & Pinned {
	case 0:
		t.cleanUp(f, s)
	case Pinned:
		f.Pin()
		panic("bufpool: a page was released more often than it was pinned; a Page must not be copied")
	}
}

// Claim takes f for reuse, if it is idle and clean and no View has it. It returns the state
// that f had. If that was Mapped, the caller must delete the mapping (rule 3).
func (t *Table) Claim(f *Frame) (old State, ok bool) {
	// A claim that is cancelled wakes the frame's waiters. Two of them would wake
	// each other for as long as the View lasts, if they did not look first.
	if old = f.State(); old.Has(hasWaiters) && t.IsViewed(f, old) {
		t.listIfEmpty(f, false)
		return old, false
	}
	pause(BeforeClaim)
	if _, old, ok = f.try(transition{bars: Pinned | busy | Dropped | Dirty, clears: Valid | Mapped, sets: Claimed}); !ok {
		return old, false
	}
	pause(AfterClaim)
	if t.IsViewed(f, old) { // Rule 14.
		t.cleanUp(f, f.must(transition{needs: Claimed, bars: Mapped, clears: Claimed, sets: old & (Valid | Mapped)}))
		return old, false
	}
	t.ClearPrefetched(f)
	return old, true
}

// ReadingPinned is the phase in which a fetch publishes its frame.
const ReadingPinned = Reading + onePin

// Publish ends the claim on f, which is now in the mapper, so that fetches may pin it.
func (t *Table) Publish(f *Frame, phase State) {
	if phase.Has(Prefetched) {
		t.prefetched.Add(1)
	}
	if f.must(transition{needs: Claimed, bars: Mapped, clears: Claimed | Biased, sets: Mapped | phase}).Has(hasWaiters) {
		t.wake(f)
	}
}

// Discard ends the claim on f, which is not in the mapper, and frees it.
func (t *Table) Discard(f *Frame) {
	s := f.must(transition{needs: Claimed, bars: Mapped, clears: Claimed | Biased, sets: Dropped})
	t.listIfEmpty(f, false) // At the back, so that none stays empty until the policy nominates it again.
	t.cleanUp(f, s)
}

// ClearPrefetched reports whether f had that flag.
func (t *Table) ClearPrefetched(f *Frame) bool {
	had := f.State().Has(Prefetched) && f.may(transition{needs: Prefetched, clears: Prefetched})
	if had {
		t.prefetched.Add(-1)
	}
	return had
}

// BeginRead gives the caller the read of a frame that it has pinned, or else that has the
// given flag: Queued. It fails if the page is there, is being read or was dropped.
func (f *Frame) BeginRead(from State) bool {
	return f.may(transition{needs: Mapped | from, bars: Valid | Reading | Dropped, clears: Queued, sets: Reading})
}

// BeginReread is for a page that is clean, pinned and locked. It fails if that was dropped.
func (f *Frame) BeginReread() bool { return f.may(transition{needs: Valid, sets: Reading}) }

// CancelRead gives up a queued page, unless a fetch has pinned it.
func (t *Table) CancelRead(f *Frame) {
	if now, _, ok := f.try(transition{needs: Queued, bars: Pinned, clears: Queued}); ok {
		t.cleanUp(f, now)
	}
}

// EndRead gives the page the outcome's flags, and reports whether it is now valid.
func (t *Table) EndRead(f *Frame, outcome State) bool {
	return t.endIO(f, Reading, 0, outcome).Has(Valid)
}

// MarkDirty is for a frame that is pinned and on the dirty list.
func (f *Frame) MarkDirty() {
	if !f.State().Has(Dirty) {
		f.must(transition{needs: OnDirtyList, sets: Dirty})
	}
}

// BeginWrite gives the caller the write of a dirty page, unless one is under way. The page
// stops being dirty before it is copied, so a later change makes it dirty again.
func (t *Table) BeginWrite(f *Frame) bool {
	for {
		s, _, ok := f.try(transition{needs: Valid | Dirty, bars: Writing | Claimed, clears: Dirty, sets: Writing})
		if ok || s&(Valid|Dirty|Writing) != Valid|Dirty {
			return ok
		}
		_ = t.WaitWhileSet(context.Background(), f, Claimed) // It is being inspected.
	}
}

// EndWrite gives the page the outcome's flags: none, Dirty, or that and WriteFailed.
func (t *Table) EndWrite(f *Frame, outcome State) {
	t.endIO(f, Writing, WriteFailed|Created, outcome)
}

// endIO ends a read or a write, with no effect if the page was dropped meanwhile (rule 8).
func (t *Table) endIO(f *Frame, io, past, outcome State) State {
	now, old, ok := f.try(transition{needs: io, bars: Dropped, clears: io | past, sets: outcome})
	if !ok {
		now = f.must(transition{needs: io | Dropped, clears: io})
	}
	if t.countFailed(old, now); now&(Valid|hasWaiters) != Valid {
		t.cleanUp(f, now)
	}
	return now
}

func (t *Table) countFailed(old, now State) {
	if (old ^ now).Has(WriteFailed) {
		t.failed.Add(int64(now&WriteFailed/WriteFailed) - int64(old&WriteFailed/WriteFailed))
	}
}

// claimMapped claims f, or fails if it holds no page.
func (t *Table) claimMapped(f *Frame) (State, bool) {
	for {
		if s, _, ok := f.try(transition{needs: Mapped, bars: Claimed, sets: Claimed}); ok || !s.Has(Claimed) {
			return s, ok
		}
		_ = t.WaitWhileSet(context.Background(), f, Claimed) // A claim never spans I/O.
	}
}

// Inspect calls look if f holds a page. During the call the key may be read (rule 1), and
// no write begins. look must not wait.
func (t *Table) Inspect(f *Frame, look func(State)) {
	if s, ok := t.claimMapped(f); ok {
		look(s)
		t.cleanUp(f, f.must(transition{needs: Mapped | Claimed, clears: Claimed}))
	}
}

// Drop drops f's page and reports true, if that has the given key (rule 8).
func (t *Table) Drop(f *Frame, k key.Words) bool {
	if _, ok := t.claimMapped(f); !ok {
		return false
	}
	end, holds := transition{clears: Claimed}, f.Key == k
	if holds {
		end = transition{clears: Claimed | Valid | Dirty | WriteFailed | Created | Queued, sets: Dropped}
	}
	now, old, _ := f.try(end)
	t.countFailed(old, now)
	t.cleanUp(f, now)
	return holds
}

// SetBias is for a View that has f pinned and read-locked (rule 12).
func (f *Frame) SetBias() {
	pause(BeforeBias)
	f.may(transition{needs: Valid, sets: Biased})
}

// BeginDrain holds back the fetches of f's page until EndDrain, unless somebody else does.
func (f *Frame) BeginDrain() bool { return f.may(transition{bars: Draining, sets: Draining}) }

// EndDrain lets them go on.
func (t *Table) EndDrain(f *Frame) {
	t.cleanUp(f, f.must(transition{needs: Draining, clears: Draining}))
}

// Close shuts f to new pins and Views, and returns its state.
func (f *Frame) Close() State { return f.must(transition{sets: Closed}) }

// JoinDirtyList is for a frame that is pinned. It reports whether the frame is new there.
func (f *Frame) JoinDirtyList() bool { return f.may(transition{bars: OnDirtyList, sets: OnDirtyList}) }

// LeaveDirtyList succeeds if f is claimed for reuse, or else is clean and not pinned, and
// so cannot be locked for changing.
func (f *Frame) LeaveDirtyList() bool {
	return f.may(transition{needs: OnDirtyList | Claimed, bars: Mapped, clears: OnDirtyList}) ||
		f.may(transition{needs: OnDirtyList, bars: Dirty | Writing | Pinned, clears: OnDirtyList})
}

// SetHint reports whether f lacked the hint.
func (f *Frame) SetHint(hint State) bool { return f.may(transition{bars: hint, sets: hint & hints}) }

// ClearHint takes the hint away.
func (f *Frame) ClearHint(hint State) { f.may(transition{needs: hint, clears: hint & hints}) }

func (f *Frame) clearBias()         { f.must(transition{clears: Biased}) }
func (f *Frame) joinFreelist() bool { return f.may(transition{bars: onFreelist, sets: onFreelist}) }
func (f *Frame) leaveFreelist() State {
	return f.must(transition{needs: onFreelist, clears: onFreelist})
}
func (f *Frame) clearWaiters() { f.must(transition{clears: hasWaiters}) }

// AddWaiter returns f's state. Once that changes, or a View of f ends, those who wait are woken.
func (f *Frame) AddWaiter() State { return f.must(transition{sets: hasWaiters}) }
