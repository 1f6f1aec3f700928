package bufpool

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/frames"

	"github.com/bufmap/bufmap/mapping"
)

func (r *rig) view(k uint64) (version uint64) {
	r.t.Helper()
	require.NoError(r.t, r.View(r.t.Context(), k, func(page []byte) error {
		version = versionIn(r.t, page, k)
		return nil
	}))
	return version
}

func (r *rig) frameOf(k uint64) *frame {
	slot, found := r.mapper.Lookup(k)
	require.True(r.t, found)
	return r.table.At(slot)
}

// startView stalls a viewer that has a hazard pointer and holds no pin. When resumed, it
// checks that its page is as it was.
func (r *rig) startView(k uint64) (resume func()) {
	r.read(k)
	for !r.frameOf(k).State().Has(frames.Biased) {
		r.view(k)
	}
	gate := make(chan struct{})
	viewer := r.start(func(ctx context.Context) error {
		return r.View(ctx, k, func(page []byte) error {
			before := versionIn(r.t, page, k)
			<-gate
			assert.Equal(r.t, before, versionIn(r.t, page, k))
			return nil
		})
	}).waits()
	require.Zero(r.t, r.frameOf(k).State().Pins())
	return func() {
		close(gate)
		viewer.returns(nil)
	}
}

func TestViewHitWritesNothingToTheFrame(t *testing.T) {
	eachPolicy(t, sized(2), func(t *testing.T, r *rig) {
		r.write(1, 10)
		for range hitsPerBias {
			r.view(1)
		}
		f := r.frameOf(1)
		before, hits := f.State(), r.Stats().Hits
		for range 100 {
			require.NoError(t, r.View(t.Context(), 1, func([]byte) error {
				assert.Equal(t, before, f.State())
				assert.True(t, f.Lock.TryLock())
				f.Lock.Unlock()
				assert.EqualValues(t, 1, r.Stats().Pinned)
				return nil
			}))
		}
		assert.Equal(t, hits+100, r.Stats().Hits)
	})
}

func TestViewHitAllocatesNothing(t *testing.T) {
	p, ctx := newNullPool(t, Config[mapping.Tag]{Frames: 8}), t.Context()
	ring, err := p.NewRing(0)
	require.NoError(t, err)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		sum := byte(0)
		_ = p.View(ctx, tagOf(1), func(page []byte) error { sum += page[0]; return nil })
		_ = ring.View(ctx, tagOf(1), func(page []byte) error { sum += page[0]; return nil })
	}))
}

func TestViewPassesOnErrorsAndPanics(t *testing.T) {
	r := newRig(t, sized(1))
	for range 3 { // a miss, a hit that pins, and one that does not
		assert.ErrorIs(t, r.View(t.Context(), 1, func([]byte) error { return errInjected }), errInjected)
	}
	for range 3 {
		assert.Panics(t, func() { _ = r.View(t.Context(), 2, func([]byte) error { panic("in read") }) })
		checkAtRest(t, r.Pool)
	}
	r.fail(inRead, 3, errInjected)
	assert.ErrorIs(t, r.View(t.Context(), 3, nil), errInjected)
}

// Three of these pages have one entry in a stripe of the hazard table.
func TestViewsNest(t *testing.T) {
	const depth = 3 * 16
	eachPolicy(t, sized(depth), func(t *testing.T, r *rig) {
		var nest func(k uint64) error
		nest = func(k uint64) error {
			return r.View(t.Context(), k, func(page []byte) error {
				defer versionIn(t, page, k)
				return nest(k + 1)
			})
		}
		for range 4 {
			assert.ErrorIs(t, nest(0), ErrAllPinned)
		}
		stats := r.Stats()
		assert.Equal(t, []int64{3 * depth, depth, 0}, []int64{stats.Hits, stats.Misses, stats.Pinned})
	})
}

func TestViewThatWaitsForAWriterEndsWithItsContext(t *testing.T) {
	schedule(t, sized(1), func(_ *testing.T, r *rig) {
		pg := r.pin(1)
		pg.Lock()
		view := func(ctx context.Context) error { return r.View(ctx, 1, func([]byte) error { return nil }) }
		impatient, patient := r.start(view).waits(), r.start(view).waits()
		impatient.cancel()
		impatient.returns(context.Canceled)
		pg.Unlock()
		pg.Release()
		patient.returns(nil)
	})
}

func TestViewsWaitForFramesThatAreBeingRead(t *testing.T) {
	const size, pages, viewsEach = 16, 100, 3
	slowly(t, Config[uint64]{Frames: size}, time.Second, func(t *testing.T, p *Pool[uint64], store *slowStore) {
		var views sync.WaitGroup
		for i := range uint64(pages * viewsEach) {
			views.Go(func() { assert.NoError(t, p.View(t.Context(), i/viewsEach, func([]byte) error { return nil })) })
			synctest.Wait()
		}
		views.Wait()
		assert.Equal(t, size, store.most)
	})
}

// Each View holds one frame and wants another, once the reads that it waited for have ended.
func TestNestedViewsThatCannotAllHaveFramesFailAndDoNotDeadlock(t *testing.T) {
	const size = 8
	slowly(t, Config[uint64]{Frames: size}, time.Second, func(t *testing.T, p *Pool[uint64], _ *slowStore) {
		var views sync.WaitGroup
		var refused atomic.Int64
		for i := range uint64(4 * size) {
			views.Go(func() {
				err := p.View(t.Context(), i/2, func([]byte) error {
					time.Sleep(time.Millisecond)
					return touch(t.Context(), p, 1000+i)
				})
				if err != nil && assert.ErrorIs(t, err, ErrAllPinned) {
					refused.Add(1)
				}
			})
		}
		views.Wait()
		assert.Positive(t, refused.Load())
	})
}

func TestRule11FrameIsReusedBetweenLookupAndHazardPointer(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		lookup := r.stall(afterLookup, 1)
		late := r.start(func(context.Context) error {
			assert.EqualValues(t, 10, r.view(1))
			return nil
		}).waits()
		r.read(2)
		r.view(2)
		lookup.resume(nil)
		late.returns(nil)
	})
}

func TestRule13WriterWaitsForAViewerAndShutsOutTheNext(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		resume := r.startView(1)
		pg := r.pin(1)
		assert.False(t, pg.TryLock())
		assert.True(t, r.frameOf(1).FastView(0), "rule 12")
		pg.Release()

		writer := r.start(func(context.Context) error { r.write(1, 11); return nil }).waits()
		assert.False(t, r.frameOf(1).FastView(0))
		resume()
		writer.returns(nil)
		for range hitsPerBias {
			assert.EqualValues(t, 11, r.view(1))
		}
		assert.True(t, r.frameOf(1).FastView(0))
	})
}

func TestRule13CreateWaitsForAViewer(t *testing.T) {
	schedule(t, sized(1), func(_ *testing.T, r *rig) {
		r.write(1, 10)
		resume := r.startView(1)
		create := r.startCreate(1, 11).waits()
		resume()
		create.returns(nil)
	})
}

func TestRule14ViewedFrameIsNotReused(t *testing.T) {
	for name, dropped := range map[string]bool{"cached": false, "dropped": true} {
		t.Run(name, func(t *testing.T) {
			eachPolicy(t, sized(2), func(_ *testing.T, r *rig) {
				r.write(1, 10)
				resume := r.startView(1)
				if dropped {
					r.startDrop(1).returns(nil)
				}
				for k := range uint64(20) {
					r.write(2+k, 1)
				}
				other := r.pin(2)
				r.startGet(3, 1).returns(ErrAllPinned)
				resume()
				r.startGet(3, 1).returns(nil)
				other.Release()
			})
		})
	}
}

func TestCloseReportsAView(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		r.write(1, 10)
		resume := r.startView(1)
		assert.ErrorContains(t, r.Close(), "pins: 1, pages: 1, among them [1]")
		assert.ErrorIs(t, r.View(t.Context(), 1, nil), ErrClosed)
		resume()
		assert.NoError(t, r.Close())
	})
}

func TestViewersSeeNoTornPageAndLetAWriterIn(t *testing.T) {
	const viewers, changes = 3, 2000
	r := newRig(t, sized(2))
	r.read(1)
	var group sync.WaitGroup
	var views [viewers]int64
	for i := range views {
		group.Go(func() {
			for last := uint64(0); last < changes; views[i]++ {
				version := r.view(1)
				assert.GreaterOrEqual(t, version, last)
				last = version
			}
		})
	}
	for version := range uint64(changes) {
		r.write(1, version+1)
	}
	group.Wait()
	assert.Equal(t, changes+views[0]+views[1]+views[2], r.Stats().Hits)
}

func TestLatches(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		first, second := r.pin(7), r.pin(7)
		require.True(t, first.TryRLock())
		assert.False(t, second.TryLock())
		require.True(t, second.TryRLock())
		assert.PanicsWithValue(t, misLocked, func() { second.TryLock() })
		first.RUnlock()
		second.RUnlock()
		require.True(t, first.TryLock())
		assert.False(t, second.TryRLock())
		second.Release()

		path := append([]Page[uint64]{}, first.Move())
		assert.PanicsWithValue(t, notPinned, first.Unlock)
		assert.PanicsWithValue(t, notPinned, func() { first.Key() })
		assert.EqualValues(t, 7, path[0].Key())
		path[0].Unlock()
		path[0].Release()
	})
}

func TestCreateLockedLetsNoZerosOut(t *testing.T) {
	for name, cached := range map[string]bool{"cached": true, "not cached": false} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(2), func(t *testing.T, r *rig) {
				r.store.set(1, 10)
				if cached {
					r.read(1)
				}
				pg, err := r.CreateLocked(t.Context(), 1)
				require.NoError(t, err)
				assert.Zero(t, versionIn(t, pg.Bytes(), 1))
				flush := r.start(r.Flush).waits()
				assert.EqualValues(t, 10, r.store.version(1))
				stamp(pg.Bytes(), 1, 11)
				pg.MarkDirty(11)
				pg.Unlock()
				synctest.Wait()
				pg.Release()
				flush.returns(nil)
				assert.EqualValues(t, 11, r.store.durableVersion(1))
			})
		})
	}
}

// A busyMapper runs a function in each call of AppendConflicts.
type busyMapper struct {
	mapping.Shared[uint64]
	meanwhile func()
}

func (m busyMapper) AppendConflicts(slots []mapping.Slot, k uint64) []mapping.Slot {
	m.meanwhile()
	return m.Shared.AppendConflicts(slots, k)
}

func TestViewsOfAPinnedPageDoNotKeepAFetchSearching(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		defer r.pin(1).Release()
		views := 0
		r.mapper = busyMapper{r.mapper, func() {
			if views++; views < 1000 {
				r.view(1)
			}
		}}
		r.startGet(2, 0).returns(ErrAllPinned)
		assert.Less(t, views, 10)
	})
}
