//go:build race || invariants

package bufpool

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/frames"
)

// This file forces on the real pool the schedules by which interleave_test.go finds each
// step of rules 11 to 15 to be needed.

// pauseAt holds the first goroutine that reaches the point, until it is resumed.
func pauseAt(t *testing.T, at frames.Point) *stall {
	s, earlier := &stall{make(chan error)}, frames.Paused
	var first sync.Mutex
	frames.Paused = func(reached frames.Point) {
		if reached == at && first.TryLock() {
			<-s.outcome
		} else if earlier != nil {
			earlier(reached)
		}
	}
	t.Cleanup(func() { frames.Paused = nil })
	return s
}

// biased gives page 1 a version, and its frame the reader bias.
func (r *rig) biased() *frame {
	r.write(1, 10)
	r.flush()
	r.view(1)
	require.True(r.t, r.frameOf(1).FastView(0))
	return r.frameOf(1)
}

// startViewOf starts a View of page 1 that must find the version, and keep it until the
// gate, if any, opens.
func (r *rig) startViewOf(version uint64, gate *stall) *call {
	return r.start(func(ctx context.Context) error {
		return r.View(ctx, 1, func(page []byte) error {
			assert.Equal(r.t, version, versionIn(r.t, page, 1))
			if gate != nil {
				<-gate.outcome
				assert.Equal(r.t, version, versionIn(r.t, page, 1))
			}
			return nil
		})
	})
}

func (r *rig) startWrite(k, version uint64) *call {
	return r.start(func(context.Context) error { r.write(k, version); return nil })
}

func TestRule11ViewMeetsAWriterThatMissedItsHazardPointer(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.biased()
		late := pauseAt(t, frames.BeforeHazard)
		view := r.startViewOf(11, nil)
		pg := r.pin(1)
		pg.Lock()
		pg.Bytes()[0]++ // The page is torn.
		late.resume(nil)
		view.waits()
		stamp(pg.Bytes(), 1, 11)
		pg.Unlock()
		pg.Release()
		view.returns(nil)
	})
}

// The first writer has cleared the bias, so the second looks for no hazard pointer.
func TestRule11ViewChecksTheBias(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.biased()
		late, gate := pauseAt(t, frames.BeforeHazard), &stall{make(chan error)}
		view := r.startViewOf(11, gate)
		r.write(1, 11)
		late.resume(nil)
		second := r.startWrite(1, 12).waits()
		gate.resume(nil)
		view.returns(nil)
		second.returns(nil)
	})
}

func TestRule11ViewChecksThatTheFrameIsValid(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.biased()
		late := pauseAt(t, frames.BeforeHazard)
		view := r.startViewOf(10, nil)
		unmap, read := r.stall(beforeDelete, 1), r.stall(inRead, 2)
		evictor := r.startGet(2, 0) // Its claim is for good, and the key and the bias are as they were.
		late.resume(nil)
		view.waits()
		lookup := r.stall(afterLookup, 1)
		unmap.resume(nil)
		read.resume(nil)
		evictor.returns(nil)
		lookup.resume(nil)
		view.returns(nil)
	})
}

func TestRule11ViewChecksTheKey(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		f := r.biased()
		late := pauseAt(t, frames.BeforeHazard)
		view := r.startViewOf(10, nil)
		r.view(2)
		r.view(2)
		require.True(t, f.FastView(0))
		late.resume(nil)
		view.returns(nil)
	})
}

func TestRule13WriterWaitsForAViewThatHasSeenNoWriter(t *testing.T) {
	for at, version := range map[frames.Point]uint64{frames.AfterHazard: 11, frames.AfterLockSeen: 10, frames.BeforeBias: 10} {
		schedule(t, sized(1), func(t *testing.T, r *rig) {
			if f := r.biased(); at == frames.BeforeBias { // Rule 12.
				r.table.RevokeBias(f, true)
			}
			checking := pauseAt(t, at)
			view := r.startViewOf(version, nil)
			writer := r.startWrite(1, 11).waits()
			checking.resume(nil)
			writer.returns(nil)
			view.returns(nil)
		})
	}
}

func TestRule13ViewQueuesBehindAWriterThatHasYetToLook(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.biased()
		looking := pauseAt(t, frames.AfterLock)
		writer := r.startWrite(1, 11)
		view := r.startViewOf(11, nil).waits()
		assert.False(t, r.TryView(1, func([]byte) { t.Error("the page was shown") }))
		looking.resume(nil)
		writer.returns(nil)
		view.returns(nil)
	})
}

func TestRule14ClaimantLooksAfterItsClaim(t *testing.T) {
	for name, claim := range map[string]func(*rig) (*call, error){
		"an eviction": func(r *rig) (*call, error) { return r.startGet(2, 0), ErrAllPinned },
		"a shrink":    func(r *rig) (*call, error) { return r.startResize(1), nil },
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(2), func(t *testing.T, r *rig) {
				defer r.pin(0).Release()
				r.biased()
				chosen, gate := pauseAt(t, frames.BeforeClaim), &stall{make(chan error)}
				claimant, want := claim(r)
				view := r.startViewOf(10, gate)
				chosen.resume(nil)
				assert.Equal(t, want != nil, claimant.ended())
				assert.True(t, r.has(1))
				gate.resume(nil)
				view.returns(nil)
				claimant.returns(want)
			})
		})
	}
}

// A claim that is to be cancelled hides the page for a moment, from those who must find it.
func TestRule14OthersWaitOutAClaimThatIsCancelled(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.biased()
		gate := &stall{make(chan error)}
		view := r.startViewOf(10, gate)
		looking := pauseAt(t, frames.AfterClaim)
		evictor := r.startGet(2, 0)
		drop := r.startDrop(1).waits()
		dropAll := r.start(func(ctx context.Context) error { return r.DropFunc(ctx, func(uint64) bool { return true }) }).waits()
		looking.resume(nil)
		dropAll.returns(nil)
		drop.returns(nil)
		assert.False(t, r.has(1))
		evictor.returns(ErrAllPinned) // Rule 12: the bias outlasts the drop.
		gate.resume(nil)
		view.returns(nil)
	})
}
