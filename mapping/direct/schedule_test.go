//go:build race || invariants

package direct

import (
	"maps"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// once runs the interloper the first time that any operation reaches the point.
func once(t *testing.T, p point, interloper func()) {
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

// eachReader runs a test with each way to look for a key.
func eachReader(t *testing.T, test func(t *testing.T, m *Map[tag], read func(tag) mapping.Slot)) {
	for name, read := range map[string]func(*Map[tag], tag) mapping.Slot{
		"Lookup": slotOf[tag],
		"search": func(m *Map[tag], k tag) mapping.Slot { slot, _ := m.current.Load().search(k); return slot },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMap[tag](t, 0)
			test(t, m, func(k tag) mapping.Slot { return read(m, k) })
			audit(t, m)
		})
	}
}

func grow[K comparable](m *Map[K]) {
	t := m.current.Load()
	m.grow(t, t.size().doubled())
}

// Every other key of the home is deleted, and one comes back to an earlier place.
func TestDeletesBetweenAReadersPlacesHideNoKey(t *testing.T) {
	for _, n := range []int{2, 7, 9} { // The key is beside its home, far from it, or in the overflow.
		eachReader(t, func(t *testing.T, m *Map[tag], read func(tag) mapping.Slot) {
			keys := sharingAHome(m, n, inOneFile)
			insertAll(m, keys)
			once(t, betweenPlaces, func() {
				for _, k := range keys[:n-1] {
					m.Delete(k)
				}
				m.Insert(keys[n-2], 100)
			})
			assert.Equal(t, mapping.Slot(n-1), read(keys[n-1]))
		})
	}
}

func TestAReaderDoesNotTakeThePlacesNextTenant(t *testing.T) {
	m := newMap[uint64](t, 0)
	keys := sharingAHome(m, 3, integer)
	insertAll(m, keys[:2])
	once(t, betweenPlaces, func() {
		m.Delete(keys[1])
		m.Insert(keys[2], 2)
	})
	assert.Equal(t, mapping.NoSlot, slotOf(m, keys[1]))
}

// The new owner's page has the very word, tag and place that the reader is after.
func TestANumberReusedUnderAReader(t *testing.T) {
	for _, p := range []point{afterVersion, afterRecord} {
		eachReader(t, func(t *testing.T, m *Map[tag], read func(tag) mapping.Slot) {
			m.Insert(page(1, 0), 1)
			once(t, p, func() {
				m.Delete(page(1, 0))
				m.Insert(page(2, 7), 2)
			})
			assert.Equal(t, mapping.NoSlot, read(page(1, 7)))
		})
	}
}

func TestANumberReusedUnderADelete(t *testing.T) {
	m := newMap[tag](t, 0)
	m.Insert(page(1, 0), 1)
	once(t, beforeLock, func() {
		m.Delete(page(1, 0))
		m.Insert(page(2, 7), 2)
	})
	_, deleted := m.Delete(page(1, 7))
	assert.False(t, deleted)
	assert.Equal(t, mapping.Slot(2), slotOf(m, page(2, 7)))
	audit(t, m)
}

func TestANumberReusedUnderAnInsert(t *testing.T) {
	m := newMap[tag](t, 0)
	m.Insert(page(1, 0), 1)
	once(t, afterRecord, func() {
		m.Delete(page(1, 0))
		m.Insert(page(2, 0), 2)
	})
	m.Insert(page(1, 7), 3)
	assert.Equal(t, map[tag]mapping.Slot{page(2, 0): 2, page(1, 7): 3}, maps.Collect(m.All()))
	audit(t, m)
}

func TestANumberReusedUnderAll(t *testing.T) {
	m := newMap[tag](t, 0)
	m.Insert(page(1, 7), 1)
	once(t, afterEntry, func() {
		m.Delete(page(1, 7))
		m.Insert(page(2, 0), 2)
	})
	assert.NotContains(t, maps.Collect(m.All()), page(2, 7))
}

// A record that is given back holds the number given back before it, which can
// spell a file that lives under another number.
func TestARecordInFluxHidesNoKey(t *testing.T) {
	type pair struct{ file, page uint32 }
	for name, read := range map[string]func(*Map[pair], pair) (mapping.Slot, bool){
		"Lookup": (*Map[pair]).Lookup,
		"search": func(m *Map[pair], k pair) (mapping.Slot, bool) { return m.current.Load().search(k) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMap[pair](t, 0)
			d := &m.current.Load().files
			fileOf := func(k pair) key.Words { file, _ := d.split.Cut(key.Load(k)); return file }
			rival, wanted := pair{file: 1, page: 5}, pair{file: 0, page: 5}
			for d.first(fileOf(rival)) != d.first(fileOf(wanted)) {
				rival.file++
			}
			m.Insert(rival, 1)
			m.Insert(wanted, 2)
			once(t, afterVersion, func() {
				m.Delete(rival)
				require.Equal(t, fileOf(wanted), d.record(1).file())
			})
			slot, _ := read(m, wanted)
			assert.Equal(t, mapping.Slot(2), slot)
		})
	}
}

func TestAFilePinnedAgainIsNotClosed(t *testing.T) {
	m := newMap[tag](t, 0)
	m.Insert(page(1, 0), 1)
	once(t, beforeClosing, func() { m.Insert(page(1, 1), 2) })
	m.Delete(page(1, 0))
	assert.Equal(t, mapping.Slot(2), slotOf(m, page(1, 1)))
	audit(t, m)
}

func TestAFileIsClosedOnce(t *testing.T) {
	m := newMap[tag](t, 0)
	m.Insert(page(1, 0), 1)
	once(t, beforeClosing, func() {
		m.Insert(page(1, 1), 2)
		m.Delete(page(1, 1))
	})
	m.Delete(page(1, 0))
	insertAll(m, []tag{page(2, 0), page(3, 0)})
	assert.Equal(t, map[tag]mapping.Slot{page(2, 0): 0, page(3, 0): 1}, maps.Collect(m.All()))
	audit(t, m)
}

func TestAShortcutHidesNoKey(t *testing.T) {
	for _, p := range []point{afterVersion, afterRecord, beforeShortcut} {
		for _, wanted := range []int{0, 1} { // the file that loses the first cell, or that gets it
			eachReader(t, func(t *testing.T, m *Map[tag], read func(tag) mapping.Slot) {
				a, b, cell := rivals(m)
				keys := []tag{page(a, 0), page(b, 0), page(b, 1), page(b, 2), page(b, 3)}
				insertAll(m, keys[:4])
				outer := func() { assert.Equal(t, mapping.Slot(wanted), read(keys[wanted])) }
				inner := func() { m.Insert(keys[4], 4) }
				if p == beforeShortcut {
					outer, inner = inner, outer
				}
				once(t, p, inner)
				outer()
				assert.NotZero(t, m.current.Load().files.cell(cell)&shortcut)
			})
		}
	}
}

func TestGrowthUnderAReader(t *testing.T) {
	for _, p := range []point{afterVersion, afterRecord, betweenPlaces, afterEntry} {
		eachReader(t, func(t *testing.T, m *Map[tag], read func(tag) mapping.Slot) {
			keys := sharingAHome(m, 9, inOneFile)
			insertAll(m, keys)
			once(t, p, func() {
				grow(m)
				for _, k := range keys[:8] {
					m.Delete(k)
				}
			})
			assert.Equal(t, mapping.Slot(8), read(keys[8]))
		})
	}
}

// The reader's table is left behind by real deletes, and its key's entry stays there.
func TestShrinkingUnderAReader(t *testing.T) {
	for _, p := range []point{afterVersion, afterRecord, betweenPlaces, afterEntry} {
		eachReader(t, func(t *testing.T, m *Map[tag], read func(tag) mapping.Slot) {
			others := firstKeys(300, func(n int) tag { return page(2+n%3, n) })
			insertAll(m, others)
			keys, large := sharingAHome(m, 9, inOneFile), m.current.Load()
			insertAll(m, keys)
			once(t, p, func() { deleteAll(m, append(others, keys[:8]...)) })
			assert.Equal(t, mapping.Slot(8), read(keys[8]))
			assert.Less(t, m.current.Load().bits, large.bits)
		})
	}
}

// A writer that has decided to shrink finds the table full again, or replaced.
func TestAShrinkThatComesLateDoesNothing(t *testing.T) {
	keys := firstKeys(1000, integer)
	for name, meanwhile := range map[string]func(*Map[uint64]){
		"refilled": func(m *Map[uint64]) { insertAll(m, keys) },
		"replaced": func(m *Map[uint64]) { grow(m); insertAll(m, keys) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMap[uint64](t, 0)
			insertAll(m, keys)
			sparse := m.current.Load()
			deleteAll(m, keys[:400])
			meanwhile(m)
			current := m.current.Load()
			m.shrink(sparse)
			assert.Same(t, current, m.current.Load())
			assert.Equal(t, len(keys), m.Len())
		})
	}
}

// The second writer has its location in the old table, and waits for its lock during the copy.
func TestAWriteThatWaitsForAShrinkIsNotLost(t *testing.T) {
	m := newMap[tag](t, 0)
	insertAll(m, firstKeys(9, inOneFile))
	grow(m)
	var writer sync.WaitGroup
	var copying sync.Once
	arrived := make(chan struct{}, 2) // It arrives once in each table.
	paused = func(p point) {
		if p == beforeLock {
			arrived <- struct{}{}
		}
		if p == midCopy {
			copying.Do(func() {
				writer.Go(func() { m.Insert(page(2, 0), 77) })
				<-arrived
			})
		}
	}
	defer func() { paused = nil }()
	m.shrink(m.current.Load())
	writer.Wait()
	assert.EqualValues(t, minBits, m.current.Load().bits)
	assert.Equal(t, mapping.Slot(77), slotOf(m, page(2, 0)))
	assert.Equal(t, 10, m.Len())
	audit(t, m)
}

func TestGrowthAndAReusedNumberUnderAReader(t *testing.T) {
	eachReader(t, func(t *testing.T, m *Map[tag], read func(tag) mapping.Slot) {
		m.Insert(page(1, 0), 1)
		once(t, afterRecord, func() {
			m.Delete(page(1, 0))
			m.Insert(page(2, 7), 2)
			grow(m)
		})
		assert.Equal(t, mapping.NoSlot, read(page(1, 7)))
	})
}

func TestAWriterFollowsTheMapToItsNextTable(t *testing.T) {
	for name, replace := range map[string]func(*Map[tag]){
		"grown":         grow[tag],
		"shrunk":        func(m *Map[tag]) { grow(m); m.shrink(m.current.Load()) },
		"without array": func(m *Map[tag]) { m.grow(m.current.Load(), size{}) },
	} {
		t.Run(name+"/Insert", func(t *testing.T) {
			m := newMap[tag](t, 0)
			once(t, beforeLock, func() { replace(m) })
			m.Insert(page(1, 0), 1)
			assert.Equal(t, mapping.Slot(1), slotOf(m, page(1, 0)))
			audit(t, m)
		})
		t.Run(name+"/Delete", func(t *testing.T) {
			m := newMap[tag](t, 0)
			m.Insert(page(1, 0), 1)
			once(t, beforeLock, func() { replace(m) })
			_, deleted := m.Delete(page(1, 0))
			assert.True(t, deleted)
			assert.Zero(t, m.Len())
			audit(t, m)
		})
	}
}

// The reads run on the goroutine that holds the locks, so one that waited would hang.
func TestReadersDoNotWaitForAStalledWriter(t *testing.T) {
	for _, p := range []point{beforeDisplaced, beforeOpening, midCopy} {
		t.Run("", func(t *testing.T) {
			m := newMap[tag](t, 0)
			keys := sharingAHome(m, 3, inOneFile)
			insertAll(m, keys[:2])
			once(t, p, func() {
				slots := make([]mapping.Slot, 3)
				m.LookupBatch([]tag{keys[0], keys[1], page(2, 0)}, slots)
				assert.Equal(t, []mapping.Slot{0, 1}, slots[:2])
				assert.Equal(t, p == midCopy, slots[2] != mapping.NoSlot)
				assert.Len(t, maps.Collect(m.All()), m.Len())
				assert.EqualValues(t, m.Len(), statsOf(m).Members)
			})
			m.Insert(keys[2], 2)
			m.Insert(page(2, 0), 3)
			grow(m)
		})
	}
}
