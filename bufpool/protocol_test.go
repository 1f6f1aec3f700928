package bufpool

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first broken protocol trusts the lookup, and here would serve page 2.
func TestRule2FrameIsReusedBetweenLookupAndPin(t *testing.T) {
	for name, fetch := range map[string]func(*rig) *call{
		"Get":    func(r *rig) *call { return r.startGet(1, 10) },
		"Create": func(r *rig) *call { return r.startCreate(1, 11) },
		"Drop":   func(r *rig) *call { return r.startDrop(1) },
	} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				r.write(1, 10)
				lookup := r.stall(afterLookup, 1)
				late := fetch(r).waits()
				r.write(2, 20)
				lookup.resume(nil)
				late.returns(nil)
				assert.EqualValues(t, 20, r.read(2))
			})
		})
	}
}

func TestRule2PinFailsOnAClaimedFrame(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		unmap := r.stall(beforeDelete, 1)
		evictor := r.startGet(2, 0)
		require.True(t, r.has(1))
		late := r.startGet(1, 10).waits()
		lookup := r.stall(afterLookup, 1) // so that its retry finds the frame unpinned
		unmap.resume(nil)
		evictor.returns(nil)
		lookup.resume(nil)
		late.returns(nil)
	})
}

// The second broken protocol gives up the claim before Insert, and here would
// map the one frame under two keys.
func TestRule4ClaimIsHeldUntilInsert(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.store.set(1, 10)
		r.store.set(2, 20)
		insert := r.stall(beforeInsert, 1)
		first := r.startGet(1, 10)
		second := r.startGet(2, 20).waits()
		assert.Zero(t, r.store.count(inRead))

		retry := r.stall(afterLookup, 2)
		insert.resume(nil)
		first.returns(nil)
		retry.resume(nil)
		second.returns(nil)
		assert.Equal(t, 1, r.mapper.Len())
	})
}

func TestRule3PageIsWrittenBeforeItIsUnmapped(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		write := r.stall(inWrite, 1)
		evictor := r.startGet(2, 0).waits()
		r.write(1, 11) // A hit, and a change during the write.
		write.resume(nil)
		evictor.returns(nil)
		assert.EqualValues(t, 11, r.store.version(1))
	})
}

func TestRule5Exists(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		insert := r.stall(beforeInsert, 1)
		loser := r.startGet(1, 10)
		r.write(1, 10)
		insert.resume(nil)
		loser.returns(nil)
		assert.Equal(t, 1, r.store.count(inRead))

		r.read(2)
		assert.Zero(t, r.Stats().Evictions, "the loser's frame is free again")
	})
}

func TestRule5Full(t *testing.T) {
	schedule(t, clocked(inBanks(t, 8, 2, 2)), func(t *testing.T, r *rig) {
		r.write(1, 10)
		r.write(0, 20)
		r.read(0)
		insert := r.stall(beforeInsert, 4)
		late := r.startGet(4, 0)
		r.write(2, 30) // This fills the bank.
		insert.resume(nil)
		late.returns(nil)

		assert.Equal(t, []bool{true, true, false, true}, []bool{r.has(0), r.has(1), r.has(2), r.has(4)})
		assert.EqualValues(t, 30, r.store.version(2))
		assert.EqualValues(t, 1, r.Stats().Evictions)
	})
}

func TestRule7OneReadForManyMisses(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.store.set(1, 10)
		// These have missed already, and will find the only frame pinned.
		var lookups []*stall
		var calls []*call
		for range 3 {
			lookups = append(lookups, r.stall(afterLookup, 1))
			calls = append(calls, r.startGet(1, 10))
		}
		read := r.stall(inRead, 1)
		for range 5 {
			calls = append(calls, r.startGet(1, 10).waits())
		}
		for _, lookup := range lookups {
			lookup.resume(nil)
		}
		read.resume(nil)
		for _, c := range calls {
			c.returns(nil)
		}
		stats := r.Stats()
		assert.Equal(t, 1, r.store.count(inRead))
		assert.Equal(t, []int64{7, 1}, []int64{stats.Hits, stats.Misses})
	})
}

func TestRule7ReadHoldsNoTableLock(t *testing.T) {
	schedule(t, inBanks(t, 2, 1, 4), func(_ *testing.T, r *rig) {
		read := r.stall(inRead, 1)
		slow := r.startGet(1, 0)
		r.startGet(2, 0).returns(nil)
		r.startGet(3, 0).returns(nil)
		read.resume(nil)
		slow.returns(nil)
	})
}

func TestRule7WaiterTakesOver(t *testing.T) {
	for _, how := range []error{errInjected, context.Canceled} {
		t.Run(how.Error(), func(t *testing.T) {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				r.store.set(1, 10)
				read := r.stall(inRead, 1)
				reader := r.startGet(1, 10)
				second, third := r.startGet(1, 10).waits(), r.startGet(1, 10).waits()
				if how == errInjected { //nolint:errorlint // It picks the case.
					read.resume(how)
				} else {
					reader.cancel()
				}
				reader.returns(how)
				second.returns(nil)
				third.returns(nil)
				assert.Equal(t, 2, r.store.count(inRead))
			})
		})
	}
}

func TestRule7CreateTakesOver(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		read := r.stall(inRead, 1)
		reader := r.startGet(1, 0)
		creator := r.startCreate(1, 10).waits()
		read.resume(errInjected)
		reader.returns(errInjected)
		creator.returns(nil)
		assert.EqualValues(t, 10, r.read(1))
	})
}

func TestRule7WaiterCancelsAndLastToUnpinUnmaps(t *testing.T) {
	schedule(t, sized(2), func(t *testing.T, r *rig) {
		r.read(2)
		read := r.stall(inRead, 1)
		reader := r.startGet(1, 0)
		waiter := r.startGet(1, 0).waits()
		waiter.cancel()
		waiter.returns(context.Canceled)
		reader.waits()

		read.resume(errInjected)
		reader.returns(errInjected)
		assert.False(t, r.has(1))
		r.read(1)
		assert.Zero(t, r.Stats().Evictions, "the frame was freed")
		assert.Zero(t, r.Stats().Hits)
	})
}

func TestRule9FlushWaitsForAWriteInFlight(t *testing.T) {
	for name, outcome := range map[string]error{"that succeeds": nil, "that fails": errInjected} {
		t.Run(name, func(t *testing.T) {
			schedule(t, sized(1), func(t *testing.T, r *rig) {
				r.write(1, 10)
				write := r.stall(inWrite, 1)
				evictor := r.startGet(2, 0)
				flush := r.start(r.Flush).waits()
				assert.Zero(t, r.store.count(inSync))
				write.resume(outcome)
				flush.returns(nil)
				assert.True(t, evictor.ended())
				assert.EqualValues(t, 10, r.store.durableVersion(1))
			})
		})
	}
}

func TestRule9FlushRewritesAPageThatWasCopiedTooEarly(t *testing.T) {
	schedule(t, sized(1), func(t *testing.T, r *rig) {
		r.write(1, 10)
		write := r.stall(inWrite, 1)
		first := r.start(r.Flush)
		r.write(1, 11)
		second := r.start(r.Flush).waits()
		write.resume(nil)
		first.returns(nil)
		second.returns(nil)
		assert.EqualValues(t, 11, r.store.durableVersion(1))
	})
}

func TestRule10FlushPinCausesAWait(t *testing.T) {
	for name, c := range map[string]Config[uint64]{"pool": sized(2), "bank": inBanks(t, 8, 1, 2)} {
		t.Run(name, func(t *testing.T) {
			schedule(t, c, func(_ *testing.T, r *rig) {
				r.write(1, 10)
				defer r.pin(2).Release()
				write := r.stall(inWrite, 1)
				flush := r.start(r.Flush)

				impatient := r.startGet(3, 0).waits()
				impatient.cancel()
				impatient.returns(context.Canceled)

				patient := r.startGet(3, 0).waits()
				write.resume(nil)
				patient.returns(nil)
				flush.returns(nil)
			})
		})
	}
}

func TestRule10BackgroundWriterPinCausesAWait(t *testing.T) {
	schedule(t, Config[uint64]{Frames: 2}, func(_ *testing.T, r *rig) {
		r.write(1, 10)
		write := r.stall(inWrite, 1)
		// The read is stalled so that the writer finds page 1 the only idle one.
		read := r.stall(inRead, 2)
		second := r.startGet(2, 0)
		third := r.startGet(3, 0).waits()
		write.resume(nil)
		third.returns(nil)
		read.resume(nil)
		second.returns(nil)
	})
}

func TestRule10WaitEndsWhenAnyFrameIsReleased(t *testing.T) {
	schedule(t, sized(2), func(_ *testing.T, r *rig) {
		r.write(1, 10)
		other := r.pin(2)
		write := r.stall(inWrite, 1)
		r.start(r.Flush)
		get := r.startGet(3, 0).waits()
		other.Release()
		get.returns(nil)
		write.resume(nil)
	})
}

func TestRule10DropPinCausesAWait(t *testing.T) {
	schedule(t, sized(1), func(_ *testing.T, r *rig) {
		r.read(1)
		var get *call
		r.table.Inspect(r.table.At(0), func(state) { get = r.startGet(2, 0).waits() })
		get.returns(nil)
	})
}

// A search sees each frame at another moment, and a pin may be gone by its end.
func TestAllPinnedMeansAllAtOnce(t *testing.T) {
	schedule(t, sized(2), func(_ *testing.T, r *rig) {
		first, second := r.pin(1), r.pin(2)
		miss := r.stall(afterLookup, 3)
		get := r.startGet(3, 0)
		verdict := r.stall(afterLookup, 3)
		miss.resume(nil)
		first.Release()
		verdict.resume(nil)
		get.returns(nil)
		second.Release()
	})
}
