package optimistic

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/mapping"
)

// The assembly has no points for a forced schedule, so this test makes its races as likely
// as they can be: all keys have one home and one control byte, and keep trading ways. Any
// two keys' halves spell a third. A slot names its key, so a torn entry shows, and each
// key's inserts must balance its deletes. Each worker also has a key of its own, which must
// not come back when its way is given to another.
func TestWritersOfOneBucketNeitherLoseNorMixEntries(t *testing.T) {
	const workers, keys = 4, 4
	calls := 500_000
	if invariants.Race || testing.Short() {
		calls = 10_000
	}
	keyOf := func(i int) tag { return page(uint32(i/2), uint32(i%2)) }
	m := newMap(t, Config[tag]{Hash: constant})
	var balances [workers][keys]mapping.Slot
	var all sync.WaitGroup
	for w := range workers {
		all.Go(func() {
			random, slots := rand.New(rand.NewPCG(uint64(w), 1)), make([]mapping.Slot, minKernelBatch)
			var balance [keys]mapping.Slot
			own := page(2, uint32(w))
			for call := range calls {
				if call%4 == 0 {
					m.Insert(own, 0)
					m.Delete(own)
				}
				if _, found := m.Lookup(own); found {
					t.Errorf("worker %d finds the key that it has deleted", w)
					return
				}
				i := random.IntN(keys)
				var slot mapping.Slot
				switch {
				case call%64 == 0:
					m.LookupBatch(slices.Repeat([]tag{keyOf(i)}, len(slots)), slots)
					slot = slots[0]
				case call%2 == 0:
					var outcome mapping.Outcome
					if slot, outcome = m.Insert(keyOf(i), mapping.Slot(call*keys+i)); outcome == mapping.Inserted {
						balance[i] += slot
					}
				default:
					var deleted bool
					if slot, deleted = m.Delete(keyOf(i)); deleted {
						balance[i] -= slot
					}
				}
				if slot != mapping.NoSlot && int(slot%keys) != i {
					t.Errorf("key %d has slot %d, which is another key's", i, slot)
					return
				}
			}
			balances[w] = balance
		})
	}
	all.Wait()
	for i := range keys {
		var inserted, left mapping.Slot
		for w := range workers {
			inserted += balances[w][i]
		}
		if slot, ok := m.Delete(keyOf(i)); ok {
			left = slot
		}
		assert.Equal(t, inserted, left, "key %d", i)
	}
	assert.Zero(t, m.Len())
}

// The table grows past largeBuckets, so a move starts a goroutine inside the bubble. With
// one CPU, a writer that spins must let the lock's holder run.
func TestManyWritersFinishOnOneCPUInABubble(t *testing.T) {
	const writers, each = 256, 6 * largeBuckets / 256
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		m, err := New(Config[uint64]{Capacity: 3 * largeBuckets})
		require.NoError(t, err)
		var all sync.WaitGroup
		m.lockAll()
		for w := range uint64(writers) {
			all.Go(func() { insertRange(m, w*each, (w+1)*each) })
		}
		runtime.Gosched()
		m.unlockAll()
		all.Wait()
		m.finishMove()
		assert.Equal(t, writers*each, m.Len())
		assert.GreaterOrEqual(t, int(m.settled().buckets), largeBuckets)
	})
}

// Under the race detector this checks rule 5, in every state of a move.
func TestAReadLockIsEnoughForTheReadsOfAnUnsharedTable(t *testing.T) {
	m, err := NewUnshared(Config[uint64]{})
	require.NoError(t, err)
	keys := make([]uint64, minKernelBatch)
	for k := range uint64(1000) {
		if m.Insert(k, mapping.Slot(k)); m.settled() != nil {
			continue
		}
		var readers sync.WaitGroup
		for range 2 {
			readers.Go(func() {
				slots, yielded := make([]mapping.Slot, len(keys)), 0
				m.LookupBatch(keys, slots)
				slot, _ := m.Lookup(k)
				stats, _ := m.Stats()
				for range m.All() {
					yielded++
				}
				got := []int{int(slots[0]), int(slot) + 1, int(stats.Members), yielded, m.Len()}
				assert.Equal(t, append([]int{0}, slices.Repeat([]int{int(k) + 1}, 4)...), got)
			})
		}
		readers.Wait()
	}
}
