package optimistic

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// twinsWriteAlike gives the same writes to two tables, through this build's usual cases
// and through their portable twins. Whatever either leaves undecided, the Map finishes.
func twinsWriteAlike[K comparable](t *testing.T) {
	keys, random := randomKeys[K](100), rand.New(rand.NewPCG(1, 1))
	built, _ := New(Config[K]{Capacity: 60, Seed: 1})
	twin, _ := New(Config[K]{Capacity: 60, Seed: 1})
	decided := 0
	for i := range mapping.Slot(2000) {
		k, inserting := keys[random.IntN(len(keys))], random.IntN(2) == 0
		w, h := built.split(k)
		a, b := built.settled(), twin.settled()
		var got, want mapping.Slot
		var done, twinDone bool
		if inserting {
			var outcome, twinOutcome mapping.Outcome
			got, outcome = a.tryInsert(w, h, i)
			want, twinOutcome = b.insertAtHome(w, h, i)
			done, twinDone = outcome != undecided, twinOutcome != undecided
			built.Insert(k, i)
			twin.Insert(k, i)
		} else {
			got, done = a.tryDelete(w, h)
			want, twinDone = b.deleteAtHome(w, h)
			built.Delete(k)
			twin.Delete(k)
		}
		if done && twinDone {
			decided++
			require.Equal(t, want, got, "%T", k)
		}
	}
	a, b := built.settled(), twin.settled()
	require.Equal(t, b.headers, a.headers)
	require.Equal(t, b.entries, a.entries)
	require.Equal(t, b.allStripes(), a.allStripes())
	require.Greater(t, decided, 1800)
}

func TestTheUsualWritesLeaveTheSameBytesAsTheirTwins(t *testing.T) {
	twinsWriteAlike[uint32](t)
	twinsWriteAlike[uint64](t)
	twinsWriteAlike[[3]uint32](t)
	twinsWriteAlike[[2]uint64](t)
	twinsWriteAlike[tag](t)
	twinsWriteAlike[[7]uint32](t)
	twinsWriteAlike[[4]uint64](t)
}

func TestTheUsualWritesLeaveALockedStripeAlone(t *testing.T) {
	m := newMap(t, Config[tag]{})
	m.Insert(page(1, 1), 1)
	table := m.settled()
	m.lockAll()
	_, done := table.tryDelete(m.split(page(1, 1)))
	w, h := m.split(page(1, 2))
	_, outcome := table.tryInsert(w, h, 2)
	require.False(t, done)
	require.Equal(t, undecided, outcome)
	require.Equal(t, uint64(oneEntry|locked), table.stripeOf(0).word)
	m.unlockAll()
}
