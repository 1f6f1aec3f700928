package optimistic

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/mapping"
)

type numbers = mapping.Mapper[uint64]

// insertRange maps each key from low up to high to itself.
func insertRange(m numbers, low, high uint64) {
	for k := low; k < high; k++ {
		m.Insert(k, mapping.Slot(k))
	}
}

func bytesOf[K comparable](c *core[K]) int64 {
	s, _ := c.Stats()
	return s.Bytes
}

// beginMove begins a move that the load does not call for, unless one is under way.
func (m *Map[K]) beginMove() {
	m.lockAll()
	defer m.unlockAll()
	if t := m.settled(); t != nil {
		m.begin(t.len())
	}
}

// takeStep takes one step of a move.
func (m *Map[K]) takeStep() {
	m.lockAll()
	defer m.unlockAll()
	m.step(m.move.Load())
}

func (m *Map[K]) finishMove() {
	for m.settled() == nil {
		m.takeStep()
	}
}

func TestATableHoldsItsCapacityWithoutAMove(t *testing.T) {
	for _, capacity := range []uint64{1, 8, 9, 100, 2032, 20_000} {
		eachForm(t, Config[uint64]{Capacity: int(capacity)}, func(t *testing.T, m numbers, c *core[uint64]) {
			table := c.settled()
			insertRange(m, 0, capacity)
			for k := range 3 * capacity {
				m.Delete(k)
				m.Insert(k+capacity, 1)
			}
			for k := range m.All() {
				m.Delete(k)
			}
			assert.Same(t, table, c.settled())
		})
	}
}

func TestAGrownTableTakesAtMost56BytesAnEntry(t *testing.T) {
	m := newMap(t, Config[tag]{Seed: 1})
	table, growths := m.settled(), 0
	for i := range uint32(50_000) {
		m.Insert(page(i%7, i), 1)
		if grown := m.settled(); grown != nil && grown != table && i > 500 {
			table, growths = grown, growths+1
			require.LessOrEqual(t, bytesOf(&m.core), 56*int64(m.Len()))
		}
	}
	assert.Greater(t, growths, 5)
}

// The table passes largeBuckets on its way up and down.
func TestNoWriteMovesMoreThanAFewBuckets(t *testing.T) {
	const entries = 12 * largeBuckets
	if invariants.Race {
		t.Skip("this is slow, and has one writer")
	}
	hashed := 0
	config := Config[uint64]{Hash: func(k uint64) uint64 { hashed++; return k }}
	eachForm(t, config, func(t *testing.T, m numbers, c *core[uint64]) {
		most := 0
		for k := range uint64(2 * entries) {
			if hashed = 0; k < entries {
				m.Insert(k, 1)
			} else if _, ok := m.Delete(k - entries); !ok {
				t.Fatalf("key %d is lost", k-entries)
			}
			most = max(most, hashed)
		}
		assert.Less(t, most, 2000)
		assert.Less(t, bytesOf(c), int64(8<<10))
	})
}

func TestMemoryFollowsDeletesDownToTheCapacity(t *testing.T) {
	const capacity, entries = 1000, 30_000
	eachForm(t, Config[uint64]{Capacity: capacity}, func(t *testing.T, m numbers, c *core[uint64]) {
		empty := bytesOf(c)
		insertRange(m, 0, entries)
		for k := range uint64(entries) {
			if m.Delete(k); k%500 == 0 {
				require.GreaterOrEqual(t, bytesOf(c), empty)
				require.LessOrEqual(t, bytesOf(c), max(2*empty, 200*int64(m.Len()))) // In a move it has both tables.
			}
		}
		assert.Equal(t, empty, bytesOf(c))
	})
}

func TestATableDoesNotResizeBackAndForth(t *testing.T) {
	eachForm(t, Config[uint64]{Seed: 1}, func(t *testing.T, m numbers, c *core[uint64]) {
		// At each size on the way up and down, the count swings by a quarter.
		size := uint64(0)
		goTo := func(want uint64) {
			insertRange(m, size, want)
			for k := want; k < size; k++ {
				m.Delete(k)
			}
			size = want
		}
		for _, middle := range []uint64{8, 30, 90, 110, 140, 200, 500, 640, 800, 1000, 700, 400, 300, 220, 150, 60, 8} {
			moves := make(map[*move[uint64]]bool)
			for range 10 {
				goTo(middle + middle/4)
				moves[c.move.Load()] = true
				goTo(middle - middle/4)
				moves[c.move.Load()] = true
			}
			assert.LessOrEqual(t, len(moves), 2, "about %d entries", middle)
		}
	})
}

// searchingOn returns the share of misses that must search past their home.
func searchingOn(c *core[uint64]) float64 {
	const misses = 10_000
	n := 0
	for k := range uint64(misses) {
		_, h := c.split(1<<40 + k)
		t := c.move.Load().tableOf(h)
		if h.mayHaveSpilled(t.headerAt(t.home(h)).loadState()) {
			n++
		}
	}
	return float64(n) / misses
}

func TestAWornTableIsRenewedOnce(t *testing.T) {
	const capacity, entries = 4000, 6200 // just short of growth
	eachForm(t, Config[uint64]{Capacity: capacity, Seed: 1}, func(t *testing.T, m numbers, c *core[uint64]) {
		first := c.move.Load()
		insertRange(m, 0, entries)
		require.Same(t, first, c.move.Load(), "filling alone does not wear a table")
		fresh := searchingOn(c)
		moves := make(map[*move[uint64]]bool)
		for k := range uint64(5 * entries) {
			m.Delete(k)
			m.Insert(k+entries, 1)
			if moves[c.move.Load()] = true; k%1000 == 0 {
				require.Less(t, searchingOn(c), 1.2*wornShare)
			}
		}
		assert.Len(t, moves, 2)
		assert.Less(t, searchingOn(c), fresh)
	})
}

// agree checks every read against a model.
func agree(t *testing.T, m numbers, model map[uint64]mapping.Slot, keys []uint64) {
	t.Helper()
	yielded := 0
	for k, slot := range m.All() {
		if want, ok := model[k]; !ok || slot != want {
			t.Fatalf("All yields key %d with slot %d; the model has %d, %v", k, slot, want, ok)
		}
		yielded++
	}
	stats, _ := mapping.StatsOf(m)
	require.Equal(t, []int{len(model), len(model), len(model)}, []int{yielded, m.Len(), int(stats.Members)})
	slots := make([]mapping.Slot, len(keys))
	mapping.LookupBatch(m, keys, slots)
	for i, k := range keys {
		want, ok := model[k]
		if !ok {
			want = mapping.NoSlot
		}
		if slot, _ := m.Lookup(k); slot != want || slots[i] != want {
			t.Fatalf("key %d: Lookup gives %d and a batch %d; want %d", k, slot, slots[i], want)
		}
	}
}

func TestEveryReadIsRightAtEveryStepOfAMove(t *testing.T) {
	keys := make([]uint64, 1000)
	for i := range keys {
		keys[i] = uint64(i)
	}
	for name, hash := range map[string]func(uint64) uint64{"default": nil, "clumps": func(k uint64) uint64 { return k / 30 }} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, Config[uint64]{Hash: hash, Seed: 1}, func(t *testing.T, m numbers, c *core[uint64]) {
				model, random, steps := make(map[uint64]mapping.Slot), rand.New(rand.NewPCG(1, 1)), 0
				for i := range 8000 {
					// Nine in ten writes are inserts in the first half, and deletes in the second.
					k := keys[random.IntN(len(keys))]
					if (random.IntN(10) > 0) == (i < 4000) {
						model[k], _ = m.Insert(k, mapping.Slot(i))
					} else {
						m.Delete(k)
						delete(model, k)
					}
					if c.settled() == nil {
						steps++
						agree(t, m, model, keys)
					}
				}
				assert.Greater(t, steps, 20)
				agree(t, m, model, keys)
			})
		})
	}
}

func TestAllYieldsAKeyThatStaysPutOnceWhereverTheBoundaryIs(t *testing.T) {
	const staying, others = 300, 3000
	for steps := range 6 {
		m, err := New(Config[uint64]{Capacity: staying})
		require.NoError(t, err)
		insertRange(m, 0, staying)
		m.beginMove()
		for range min(steps, 5) {
			m.takeStep()
		}
		// The loop's body grows the table and shrinks it again.
		times, write := make(map[uint64]int), uint64(0)
		for k := range m.All() {
			for times[k]++; write < min(2*others, 30*uint64(len(times))); write++ {
				if write < others {
					m.Insert(staying+write, 1)
				} else {
					m.Delete(staying + write - others)
				}
			}
		}
		for k := range uint64(staying) {
			require.Equal(t, 1, times[k], "key %d, from step %d", k, steps)
		}
	}
}

func TestAllSkipsWhatWasDeletedAfterAMove(t *testing.T) {
	m, err := New(Config[uint64]{})
	require.NoError(t, err)
	insertRange(m, 0, 100)
	yielded := 0
	for range m.All() {
		yielded++
		m.beginMove()
		m.finishMove()
		for k := range uint64(100) {
			m.Delete(k)
		}
	}
	assert.Equal(t, 1, yielded)
}

// A step hashes stored keys, with the mutex held. A server that recovers from the
// panic must find the table as it was.
func TestAHashThatPanicsDuringAMoveLeavesTheTableUsable(t *testing.T) {
	callsLeft := -1
	config := Config[uint64]{Hash: func(k uint64) uint64 {
		if callsLeft--; callsLeft == 0 {
			panic("bad hash")
		}
		return k
	}}
	eachForm(t, config, func(t *testing.T, m numbers, c *core[uint64]) {
		model, keys, panics := make(map[uint64]mapping.Slot), []uint64{}, 0
		for k := range uint64(600) {
			if keys = append(keys, k); c.settled() == nil {
				callsLeft = 3
				require.PanicsWithValue(t, "bad hash", func() { m.Insert(k, 0) })
				callsLeft = 3
				require.PanicsWithValue(t, "bad hash", func() { m.Delete(0) })
				panics++
				agree(t, m, model, keys)
			}
			model[k], _ = m.Insert(k, mapping.Slot(k))
		}
		assert.Positive(t, panics)
		agree(t, m, model, keys)
	})
}

// No insert finds its home full until every way is, so the move begins with none to spare.
func TestATableWithNoEmptyWayMovesAtOnce(t *testing.T) {
	m, err := New(Config[uint64]{Capacity: 300, Seed: 1})
	require.NoError(t, err)
	table, model, k := m.settled(), make(map[uint64]mapping.Slot), uint64(0)
	for ; len(model) < int(table.buckets)*ways; k++ {
		if _, h := m.split(k); table.headerAt(table.home(h)).loadControl().empty() != 0 {
			model[k], _ = m.Insert(k, 1)
		}
	}
	require.Equal(t, table.buckets, m.settled().buckets)
	model[k], _ = m.Insert(k, 2)
	assert.Greater(t, m.settled().buckets, table.buckets)
	assert.Equal(t, model, maps.Collect(m.All()))
}

// At worst every write is an insert, and the successor is as late as it may be.
func TestNeitherTableCanFillDuringAMove(t *testing.T) {
	for _, buckets := range []int{1, 2, stepBuckets + 1, 1000, largeBuckets} {
		for _, entries := range []int{0, buckets, 4 * buckets, ways*buckets - buckets/4, ways * buckets} {
			c := core[uint32]{limits: limits{smallestShrunk, 1}}
			c.settle(newTable[uint32](buckets, c.limits))
			c.begin(entries)
			m := c.move.Load()
			// The write that takes the last step goes to the successor.
			beforeLast := entries + m.patience + int((positions-1)/m.stride)
			assert.LessOrEqual(t, beforeLast, ways*buckets, "%d entries in %d buckets", entries, buckets)
			assert.Less(t, beforeLast, ways*int(m.allocate().buckets), "%d entries in %d buckets", entries, buckets)
		}
	}
}

// Writers own their keys, so they know every answer. Readers check the keys that stay
// put, and that no key ever has another's slot.
func TestReadersAndWritersAcrossManyMoves(t *testing.T) {
	const staying, writers, each = 200, 3, 700
	rounds := 40
	if invariants.Race || testing.Short() {
		rounds = 4
	}
	m, err := New(Config[uint64]{})
	require.NoError(t, err)
	insertRange(m, 0, staying)
	var writing atomic.Int32
	writing.Store(writers)
	var all sync.WaitGroup
	for w := range uint64(writers) {
		all.Go(func() {
			defer writing.Add(-1)
			for i := range uint64(2 * rounds * each) {
				k, inserting := staying+w*each+i%each, i/each%2 == 0
				var slot mapping.Slot
				var done bool
				if inserting {
					_, outcome := m.Insert(k, mapping.Slot(k))
					slot, done = mapping.Slot(k), outcome == mapping.Inserted
				} else {
					slot, done = m.Delete(k)
				}
				if _, found := m.Lookup(k); !done || slot != mapping.Slot(k) || found != inserting {
					t.Errorf("key %d, inserting %v: done %v with slot %d, then found %v", k, inserting, done, slot, found)
					return
				}
			}
		})
	}
	keys, slots := make([]uint64, staying+writers*each), make([]mapping.Slot, staying+writers*each)
	for i := range keys {
		keys[i] = uint64(i)
	}
	for more := true; more && !t.Failed(); more = writing.Load() > 0 {
		m.LookupBatch(keys, slots)
		for k, slot := range slots {
			if slot != mapping.Slot(k) && (slot != mapping.NoSlot || k < staying) {
				t.Errorf("a batch gives key %d slot %d", k, slot)
			}
		}
		stayed := 0
		for k, slot := range m.All() {
			if k < staying {
				stayed++
			}
			if slot != mapping.Slot(k) {
				t.Errorf("All gives key %d slot %d", k, slot)
			}
		}
		assert.Equal(t, staying, stayed)
		assert.GreaterOrEqual(t, m.Len(), staying)
		runtime.Gosched()
	}
	all.Wait()
	assert.Equal(t, staying, m.Len())
}

// Emptying a table by its first entry must not search an ever emptier table.
func TestDrainingKeepsTheTableInProportion(t *testing.T) {
	eachForm(t, Config[uint64]{}, func(t *testing.T, m numbers, c *core[uint64]) {
		insertRange(m, 0, 5000)
		for m.Len() > 0 {
			for k := range m.All() {
				m.Delete(k)
				break
			}
			v := c.move.Load().view()
			require.LessOrEqual(t, int(v.buckets()), 2*m.Len()+4*smallestShrunk)
		}
	})
}
