//go:build race || invariants

package optimistic

import (
	"maps"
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
		"find":   func(m *Map[tag], k tag) bool { _, ok := m.lookupIndirect(k); return ok },
		"Delete": func(m *Map[tag], k tag) bool { _, ok := m.Delete(k); return ok },
		"All":    func(m *Map[tag], k tag) bool { _, ok := maps.Collect(m.All())[k]; return ok },
		"LookupBatch": func(m *Map[tag], k tag) bool {
			var slots [1]mapping.Slot
			m.LookupBatch([]tag{k}, slots[:])
			return slots[0] != mapping.NoSlot
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMap(t, Config[tag]{Seed: 1})
			mark := func(k tag) uint64 { _, h := m.split(k); return h.mark() }
			first, chimera := page(1, 0), page(1, 1)
			for mark(chimera) != mark(first) {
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
	at(t, afterMarks, func() { m.Delete(page(1, 2)) })
	assert.Equal(t, mapping.Slot(1), slotOf(m, page(1, 1)))
}

func TestReadersDoNotWaitForAStalledWriter(t *testing.T) {
	for _, p := range []point{beforeMark, afterUnmark} {
		t.Run("", func(t *testing.T) {
			m := newMap(t, Config[tag]{})
			m.Insert(page(1, 1), 1)
			at(t, p, func() {
				assert.Equal(t, mapping.Slot(1), slotOf(m, page(1, 1)))
				assert.Equal(t, mapping.NoSlot, slotOf(m, page(1, 2)), "O1: only the mark makes an entry visible")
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

func TestDeleteFollowsItsKeyToANewTable(t *testing.T) {
	m := newMap(t, Config[tag]{})
	m.Insert(page(1, 1), 1)
	at(t, beforeLock, func() { m.grow(m.current.Load()) })
	_, ok := m.Delete(page(1, 1))
	assert.True(t, ok)
	assert.Equal(t, mapping.NoSlot, slotOf(m, page(1, 1)))
}

func TestWritesDuringGrowthAreKept(t *testing.T) {
	m := newMap(t, Config[tag]{Capacity: 200, Seed: 1})
	want := make(map[tag]mapping.Slot)
	for i := range uint32(100) {
		m.Insert(page(1, i), 1)
		want[page(2, i)] = 2
	}
	old := m.current.Load()
	var writers sync.WaitGroup
	// Only the first bucket has been copied. Its writers must wait, and the rest
	// may finish in the old table.
	at(t, midGrowth, func() {
		for i := range uint32(100) {
			assert.Equal(t, mapping.Slot(1), slotOf(m, page(1, i)))
			for k, write := range map[tag]func(){
				page(1, i): func() { m.Delete(page(1, i)) },
				page(2, i): func() { m.Insert(page(2, i), 2) },
			} {
				if _, h := m.split(k); old.home(h) == 0 || old.home(h) > old.buckets()-4 {
					writers.Go(write)
				} else {
					write()
				}
			}
		}
	})
	m.grow(old)
	writers.Wait()
	require.NotSame(t, old, m.current.Load())
	assert.Equal(t, want, maps.Collect(m.All()))
}

func constant(tag) uint64 { return 7 }

func TestASpillPassesALockedBucket(t *testing.T) {
	m := newMap(t, Config[tag]{Capacity: 100, Hash: constant})
	for i := range uint32(ways) {
		m.Insert(page(1, i), 1)
	}
	table := m.current.Load()
	_, h := m.split(page(1, 0))
	next := table.headerAt(table.next(table.home(h)))
	require.True(t, next.tryLock(next.loadState()))
	at(t, beforeMark, func() {
		assert.True(t, h.mayHaveSpilled(next.loadState()), "O4: the path is laid before the mark is set")
	})
	m.Insert(page(2, 0), 2)
	next.unlock()
	assert.Zero(t, next.used())
	assert.Equal(t, mapping.Slot(2), slotOf(m, page(2, 0)))
}
