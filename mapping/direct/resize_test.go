package direct

import (
	"maps"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

func shuffled[K any](keys []K) []K {
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

// drain fills a map and empties it in order. Memory must follow the entries down, within
// the given words for each, and the copies must add up to a few for each entry.
func drain[K comparable](keys []K, wordsEach int) func(*testing.T) {
	return func(t *testing.T) {
		m := newMap[K](t, 0)
		empty := statsOf(m).Bytes
		insertAll(m, keys)
		copied := 0
		for i, k := range keys {
			before := m.current.Load()
			slot, _ := m.Delete(k)
			after := m.current.Load()
			if slot != mapping.Slot(i) || after.words == nil || len(after.words) > wordsEach*m.Len()+1<<minBits*2 {
				t.Fatalf("delete %d gave %d, and left %d entries in %d words", i, slot, m.Len(), len(after.words))
			}
			if after != before {
				copied += m.Len()
				require.Less(t, after.bits, before.bits)
				audit(t, m)
			}
		}
		assert.Less(t, copied, len(keys))
		assert.LessOrEqual(t, statsOf(m).Bytes, 3*empty)
	}
}

func TestMemoryFollowsDeletes(t *testing.T) {
	const entries = 1 << 14
	t.Run("integers in order", drain(firstKeys(entries, integer), 20))
	t.Run("integers at random", drain(shuffled(firstKeys(entries, integer)), 20))
	t.Run("file after file", drain(firstKeys(entries, func(n int) tag { return page(n/100, n%100) }), 20))
	t.Run("pages at random", drain(shuffled(firstKeys(entries, func(n int) tag { return page(n%500, n/500) })), 20))
}

// In both cases a new table of the smaller size would give up its array.
func TestAShrinkKeepsRoomForTheFiles(t *testing.T) {
	const files, pages = 1100, 1 << 17
	for name, lonely := range map[string]func(int) uint64{
		"files of one page":                             func(n int) uint64 { return 1<<60 + uint64(n)<<24 },
		"integers that are small in a large array only": func(n int) uint64 { return 1<<40 + uint64(n)<<24 },
	} {
		t.Run(name, func(t *testing.T) {
			m, bulk, kept := newMap[uint64](t, 0), firstKeys(pages+1, integer), firstKeys(files, lonely)
			insertAll(m, bulk)
			insertAll(m, kept)
			deleteAll(m, bulk)
			table := m.current.Load()
			assert.Len(t, table.words, 2048*leastWords)
			m.shrink(table)
			assert.Same(t, table, m.current.Load())
			assert.Less(t, table.shrinkBelow, int64(files), "the next delete does not try again")
			for i, k := range kept {
				require.Equal(t, mapping.Slot(i), slotOf(m, k))
			}
			audit(t, m)
			deleteAll(m, kept)
			assert.Less(t, len(m.current.Load().words), 1024)
		})
	}
}

func TestAMapShrinksToItsCapacityAndNoFurther(t *testing.T) {
	m, keys := newMap[uint64](t, 1000), firstKeys(20_000, integer)
	first := m.current.Load()
	insertAll(m, keys[:1000])
	deleteAll(m, keys[:1000])
	assert.Same(t, first, m.current.Load())
	insertAll(m, keys)
	deleteAll(m, keys)
	assert.Len(t, m.current.Load().words, len(first.words))
}

// Just after each growth and each shrink, a fifth of the entries go and come back.
func TestNoSizeResizesBackAndForth(t *testing.T) {
	m, keys := newMap[uint64](t, 0), shuffled(firstKeys(4000, func(n int) uint64 { return uint64(n) * 7919 }))
	resizes := 0
	step := func(write func(), entries int) {
		before := m.current.Load()
		write()
		if after := m.current.Load(); after != before {
			resizes++
			deleteAll(m, keys[:entries/5])
			insertAll(m, keys[:entries/5])
			require.Same(t, after, m.current.Load(), "%d entries", entries)
		}
	}
	for n, k := range keys {
		step(func() { m.Insert(k, 1) }, n+1)
	}
	grown := resizes
	for n := len(keys) - 1; n >= 0; n-- {
		step(func() { m.Delete(keys[n]) }, n)
	}
	assert.Positive(t, grown)
	assert.Greater(t, resizes, grown)
}

func TestAllYieldsEachKeyOnceWhileTheLoopShrinksTheMap(t *testing.T) {
	m, keys := newMap[tag](t, 0), firstKeys(3000, func(n int) tag { return page(n%7, n/7) })
	insertAll(m, keys)
	want, got, first := maps.Collect(m.All()), make(map[tag]mapping.Slot), m.current.Load()
	for k, slot := range m.All() {
		_, again := got[k]
		require.False(t, again, "%v came twice", k)
		got[k] = slot
		m.Delete(k)
	}
	assert.Equal(t, want, got)
	assert.Less(t, m.current.Load().bits, first.bits)
}

func TestAHashThatPanicsInAShrinkChangesNothing(t *testing.T) {
	broken := false
	m, err := New(Config[uint64]{Seed: 1, Hash: func(k uint64) uint64 {
		if broken {
			panic("broken")
		}
		return k
	}})
	require.NoError(t, err)
	crowd, keys := sharingAHome(m, 9, integer), firstKeys(2000, func(n int) uint64 { return uint64(n) + 1<<20 })
	insertAll(m, append(crowd, keys...))
	broken = true
	var last uint64
	require.Panics(t, func() { // The crowd overflows the smallest array.
		for _, last = range append(keys, crowd...) {
			m.Delete(last)
		}
	})
	broken = false
	audit(t, m)
	_, deleted := m.Delete(last)
	assert.True(t, deleted)
}

// Two goroutines fill and empty the map, each with keys of its own, while a third reads
// keys that stay put.
func TestResizingUnderLoad(t *testing.T) {
	m, fixed := newMap[tag](t, 0), firstKeys(8, inOneFile)
	insertAll(m, fixed)
	var writers, reader sync.WaitGroup
	for w := range 2 {
		writers.Go(func() {
			keys := firstKeys(600, func(n int) tag { return page(n%20, 100+2*n+w) })
			for range 10 {
				insertAll(m, keys)
				for i, k := range keys {
					if slot, _ := m.Delete(k); slot != mapping.Slot(i) {
						t.Errorf("%v had slot %d; want %d", k, slot, i)
						return
					}
				}
			}
		})
	}
	done := make(chan struct{})
	reader.Go(func() {
		for i := 0; ; i = (i + 1) % len(fixed) {
			select {
			case <-done:
				return
			default:
			}
			if !assert.Equal(t, mapping.Slot(i), slotOf(m, fixed[i])) {
				return
			}
		}
	})
	writers.Wait()
	close(done)
	reader.Wait()
	assert.Equal(t, len(fixed), m.Len())
	assert.Less(t, len(m.current.Load().words), 1024)
	audit(t, m)
}
