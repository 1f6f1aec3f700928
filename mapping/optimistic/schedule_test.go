//go:build race || invariants

package optimistic

import (
	"maps"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// at runs the interloper the first time that any operation reaches the point.
func at(t *testing.T, p point, interloper func()) {
	var first sync.Mutex
	paused = func(reached point) {
		if reached == p && first.TryLock() {
			interloper()
		}
	}
	t.Cleanup(func() {
		paused = nil
		assert.False(t, first.TryLock(), "the point was never reached")
	})
}

// A way is given to another key while a reader is halfway through it. What the
// reader has then seen spells a third key, which was never in the table.
func TestATornEntryIsNeverBelieved(t *testing.T) {
	for name, sees := range map[string]func(*Map[tag], tag) bool{
		"Lookup": func(m *Map[tag], k tag) bool { _, ok := m.Lookup(k); return ok },
		"find":   func(m *Map[tag], k tag) bool { _, ok := m.search(m.split(k)); return ok },
		"Insert": func(m *Map[tag], k tag) bool {
			defer m.Delete(k)
			_, outcome := m.Insert(k, 3)
			return outcome == mapping.Exists
		},
		"Delete": func(m *Map[tag], k tag) bool { _, ok := m.Delete(k); return ok },
		"All":    func(m *Map[tag], k tag) bool { _, ok := maps.Collect(m.All())[k]; return ok },
		"lookupTogether": func(m *Map[tag], k tag) bool {
			v, slots := m.move.Load().view(), []mapping.Slot{0}
			m.lookupTogether(&v, []tag{k}, slots)
			return slots[0] != mapping.NoSlot
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMap(t, Config[tag]{Seed: 1})
			controlByte := func(k tag) uint8 { _, h := m.split(k); return uint8(h | inUse) }
			first, chimera := page(1, 0), page(1, 1)
			for controlByte(chimera) != controlByte(first) {
				chimera.Block++
			}
			m.Insert(first, 1)
			at(t, midEntry, func() {
				m.Delete(first)
				m.Insert(page(2, chimera.Block), 2)
			})
			assert.False(t, sees(m, chimera))
			assert.Equal(t, 1, m.Len())
		})
	}
}

func TestAReaderLooksAgainAfterANeighbourIsDeleted(t *testing.T) {
	m := newMap(t, Config[tag]{})
	m.Insert(page(1, 1), 1)
	m.Insert(page(1, 2), 2)
	at(t, afterControl, func() { m.Delete(page(1, 2)) })
	assert.Equal(t, mapping.Slot(1), slotOf(m, page(1, 1)))
}

func TestReadersDoNotWaitForAStalledWriter(t *testing.T) {
	for _, p := range []point{holdingLock, beforeVersion} {
		t.Run("", func(t *testing.T) {
			m := newMap(t, Config[tag]{})
			m.Insert(page(1, 1), 1)
			at(t, p, func() {
				assert.Equal(t, mapping.Slot(1), slotOf(m, page(1, 1)))
				assert.Equal(t, mapping.NoSlot, slotOf(m, page(1, 2)))
				assert.Len(t, maps.Collect(m.All()), 1)
			})
			m.Insert(page(1, 2), 2)
			m.Delete(page(1, 2))
		})
	}
}

func TestDeleteSparesTheWaysNextTenant(t *testing.T) {
	m := newMap(t, Config[tag]{})
	m.Insert(page(1, 1), 1)
	at(t, beforeLock, func() {
		m.Delete(page(1, 1))
		m.Insert(page(1, 2), 2)
	})
	_, ok := m.Delete(page(1, 1))
	assert.False(t, ok)
	assert.Equal(t, mapping.Slot(2), slotOf(m, page(1, 2)))
}

// A way is refilled after a batch has matched its control byte, and then emptied. The new
// entry is not yet in the table when the batch reads it.
func TestABatchChecksTheVersion(t *testing.T) {
	m := newMap(t, Config[tag]{Hash: constant})
	for name, lookup := range batchWays(&m.core) {
		t.Run(name, func(t *testing.T) {
			m.Insert(page(1, 1), 1)
			v, slots := m.move.Load().view(), []mapping.Slot{0}
			at(t, afterControl, func() {
				m.Delete(page(1, 1))
				m.Insert(page(1, 2), 2)
				m.Delete(page(1, 2))
				table := m.settled()
				w, _ := m.split(page(1, 3))
				table.entryAt(0, inUse, table.width()).fill(w, lastLane(w, table.width()), 3, table.width())
			})
			lookup(&v, []tag{page(1, 3)}, slots)
			assert.Equal(t, mapping.NoSlot, slots[0])
		})
	}
}

func TestInsertChecksItsHomeAgainUnderTheLock(t *testing.T) {
	m := newMap(t, Config[tag]{})
	at(t, beforeLock, func() { m.Insert(page(1, 1), 1) })
	slot, outcome := m.Insert(page(1, 1), 2)
	assert.Equal(t, mapping.Exists, outcome)
	assert.Equal(t, mapping.Slot(1), slot)
}

// Another key leaves, and this one takes its way. Only the version shows the change.
func TestInsertChecksTheVersionAgainUnderTheLock(t *testing.T) {
	m := newMap(t, Config[tag]{Hash: constant})
	m.Insert(page(1, 1), 1)
	at(t, beforeLock, func() {
		m.Delete(page(1, 1))
		m.Insert(page(1, 2), 2)
	})
	slot, _ := m.Insert(page(1, 2), 3)
	assert.Equal(t, mapping.Slot(2), slot)
	assert.Equal(t, 1, m.Len())
}

// A spilled entry takes another route through Delete than one at home does.
func TestAReaderOfASpilledEntryNoticesItsDelete(t *testing.T) {
	m := newMap(t, Config[tag]{Capacity: 100, Hash: constant})
	for i := range uint32(ways) {
		m.Insert(page(3, i), 1)
	}
	m.Insert(page(1, 1), 1)
	at(t, midEntry, func() {
		m.Delete(page(1, 1))
		m.Insert(page(2, 2), 2)
	})
	assert.Equal(t, mapping.NoSlot, slotOf(m, page(1, 2)))
}

func TestASpillIsCountedFirstAndUncountedLast(t *testing.T) {
	m := newMap(t, Config[tag]{Capacity: 100, Hash: constant})
	for i := range uint32(ways) {
		m.Insert(page(1, i), 1)
	}
	table := m.settled()
	_, h := m.split(page(1, 0))
	countedButAbsent := func() {
		assert.True(t, h.mayHaveSpilled(table.headerAt(table.home(h)).loadState()), "O4")
		assert.Equal(t, mapping.NoSlot, slotOf(m, page(2, 0)))
	}
	at(t, afterPath, countedButAbsent)
	m.Insert(page(2, 0), 2)
	assert.Equal(t, mapping.Slot(2), slotOf(m, page(2, 0)))
	at(t, beforeVersion, countedButAbsent)
	m.Delete(page(2, 0))
}

func TestASpillPastTheEndOfAStripeLocksThemAll(t *testing.T) {
	const keys = 200 // They fill more buckets than a stripe has.
	m := newMap(t, Config[tag]{Capacity: keys, Hash: constant})
	table := m.settled()
	require.Less(t, int(table.stripeBuckets())*ways, keys)
	for i := range uint32(keys - 1) {
		m.Insert(page(1, i), 1)
	}
	allLocked := func() {
		for i := range table.allStripes() {
			assert.False(t, table.allStripes()[i].tryLock(), "O5")
		}
	}
	t.Run("Insert", func(t *testing.T) {
		at(t, afterPath, allLocked)
		m.Insert(page(2, 0), 2)
	})
	t.Run("Delete", func(t *testing.T) {
		at(t, beforeVersion, allLocked)
		m.Delete(page(2, 0))
	})
}

// filled returns a table that takes several steps to move, with its contents.
func filled(t *testing.T) (*Map[uint64], map[uint64]mapping.Slot, []uint64) {
	const entries = 300
	m, err := New(Config[uint64]{Capacity: entries, Seed: 1})
	require.NoError(t, err)
	model, keys := make(map[uint64]mapping.Slot), []uint64{entries}
	for k := range uint64(entries) {
		model[k], _ = m.Insert(k, mapping.Slot(k))
		keys = append(keys, k)
	}
	return m, model, keys
}

func TestAWriteFollowsItsKeyThroughAMove(t *testing.T) {
	for name, interlope := range map[string]func(*Map[uint64]){
		"begun":    (*Map[uint64]).beginMove,
		"half way": func(m *Map[uint64]) { m.beginMove(); m.takeStep(); m.takeStep() },
		"finished": func(m *Map[uint64]) { m.beginMove(); m.finishMove() },
	} {
		for k := range uint64(8) {
			t.Run(name, func(t *testing.T) {
				m, model, keys := filled(t)
				at(t, beforeLock, func() { interlope(m) })
				if k%2 == 0 {
					m.Delete(k)
					delete(model, k)
				} else {
					model[1000+k], _ = m.Insert(1000+k, 1)
				}
				agree(t, m, model, keys)
			})
		}
	}
}

func TestReadersDoNotWaitForAStalledMove(t *testing.T) {
	for _, p := range []point{beforeAllocation, beforeBoundary, afterBoundary, beforeSettled} {
		t.Run("", func(t *testing.T) {
			m, model, keys := filled(t)
			at(t, p, func() { agree(t, m, model, keys) })
			m.beginMove()
			m.finishMove()
		})
	}
}

// All keys have one position, so one step copies them all, and the ninth spills (O7).
func TestReadersKeepToTheOldTableUntilAStepHasCopiedItsKeys(t *testing.T) {
	m := newMap(t, Config[tag]{Capacity: 100, Hash: constant})
	for i := range uint32(2 * ways) {
		m.Insert(page(1, i), 1)
	}
	at(t, afterPath, func() { assert.Len(t, maps.Collect(m.All()), 2*ways) })
	m.beginMove()
	m.finishMove()
}

// The key is deleted in the successor, after the reader has chosen the old table (O9).
func TestAReaderMayFinishInATableThatHasBeenLeft(t *testing.T) {
	m, _, _ := filled(t)
	at(t, afterControl, func() {
		m.beginMove()
		m.finishMove()
		m.Delete(7)
		m.Insert(1007, 1007)
	})
	during, _ := m.Lookup(7)
	after, _ := m.Lookup(7)
	assert.Equal(t, []mapping.Slot{7, mapping.NoSlot}, []mapping.Slot{during, after})
}

func TestAMoveWaitsForAWriterThatHasAStripe(t *testing.T) {
	m, model, keys := filled(t)
	var mover sync.WaitGroup
	at(t, holdingLock, func() {
		mover.Go(func() { m.beginMove(); m.finishMove() })
		for m.alone.TryLock() { // until the mover has the mutex
			m.alone.Unlock()
			runtime.Gosched()
		}
		assert.NotNil(t, m.settled())
	})
	model[300], _ = m.Insert(300, 300)
	mover.Wait()
	agree(t, m, model, keys)
}

// The allocation is held up for as long as writers will go on without it.
func TestWritesGoOnWhileALargeSuccessorIsAllocated(t *testing.T) {
	m, err := New(Config[uint64]{Capacity: restingLoad * largeBuckets})
	require.NoError(t, err)
	allocating, release := make(chan struct{}), make(chan struct{})
	at(t, beforeAllocation, func() {
		close(allocating)
		<-release
	})
	m.beginMove()
	<-allocating
	move, entries := m.move.Load(), uint64(0)
	for ; move.patience > 0; entries++ {
		m.Insert(entries, 1)
	}
	assert.Greater(t, entries, uint64(largeBuckets/2))
	assert.Zero(t, move.boundary.Load())
	var writer sync.WaitGroup
	writer.Go(func() { m.Insert(entries, 1) })
	_, found := m.Lookup(0)
	assert.True(t, found)
	close(release)
	writer.Wait()
	assert.Positive(t, move.boundary.Load())
	m.finishMove()
	assert.Len(t, maps.Collect(m.All()), int(entries)+1)
}
