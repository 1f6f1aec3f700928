package direct

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/conformance"
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

type tag = mapping.Tag

func page(relation, block int) tag {
	return tag{RelFile: mapping.RelFile{Tablespace: 1663, Database: 5, Relation: uint32(relation)}, Block: uint32(block)}
}

func newMap[K comparable](t *testing.T, capacity int) *Map[K] {
	m, err := New(Config[K]{Capacity: capacity, Seed: 1})
	require.NoError(t, err)
	return m
}

func slotOf[K comparable](m *Map[K], k K) mapping.Slot {
	slot, _ := m.Lookup(k)
	return slot
}

func statsOf[K comparable](m *Map[K]) mapping.Stats {
	s, _ := m.Stats()
	return s
}

// sharingAHome returns n keys of a pattern that have one home in m's table.
func sharingAHome[K comparable](m *Map[K], n int, nth func(int) K) (keys []K) {
	t := m.current.Load()
	homeOf := func(k K) uintptr {
		s, _ := t.pin(k)
		if s.file != noFile {
			t.files.unpin(s.file)
		}
		return s.home
	}
	for i := 0; len(keys) < n; i++ {
		if homeOf(nth(i)) == homeOf(nth(0)) {
			keys = append(keys, nth(i))
		}
	}
	return keys
}

func insertAll[K comparable](m *Map[K], keys []K) {
	for i, k := range keys {
		m.Insert(k, mapping.Slot(i))
	}
}

func deleteAll[K comparable](m *Map[K], keys []K) {
	for _, k := range keys {
		m.Delete(k)
	}
}

func integer(n int) uint64 { return uint64(n) }
func inOneFile(n int) tag  { return page(1, n) }

// audit checks the counts of D3, D4 and D6 against the entries of a map at rest.
func audit[K comparable](t *testing.T, m *Map[K]) {
	t.Helper()
	table := m.current.Load()
	if table.words == nil {
		return
	}
	d := &table.files
	displaced, pins, passes := make([]int, len(table.words)), make([]int32, len(d.pins)), make([]uint32, len(d.index))
	for k := range table.all {
		s, _ := table.pin(k)
		if _, p := table.find(k, s); p != atHome {
			displaced[s.home]++
		}
		if s.file != noFile {
			pins[s.file]++
			d.unpin(s.file)
		}
	}
	for home, want := range displaced {
		if got := table.load(uintptr(home)).displaced(); got != want && got != maxDisplaced {
			t.Fatalf("home %d counts %d displaced entries, and has %d", home, got, want)
		}
	}
	for number, want := range pins {
		r := d.record(uint32(number))
		require.Equal(t, want, d.pins[number], "pins of number %d", number)
		require.Equal(t, want > 0, r.version()%2 == 1, "version of number %d", number)
		for i, steps := d.first(r.file()), 1; want > 0 && d.cell(i)%onePass != uint32(number); steps++ {
			passes[i]++
			i = d.later(r.file(), steps)
		}
	}
	for i, want := range passes {
		if cell := d.index[i]; cell/onePass != want || cell&numberMask != noFile && pins[cell&numberMask] == 0 {
			t.Fatalf("cell %d is %#x, and is passed by %d", i, cell, want)
		} else if cell&shortcut != 0 && (cell&numberMask == noFile || d.first(d.record(cell&numberMask).file()) != uintptr(i)) {
			t.Fatalf("cell %d is %#x, a shortcut that is not its file's first cell", i, cell)
		}
	}
}

func conform[K comparable](t *testing.T) {
	conformance.Run(t, conformance.Config[K]{StableIteration: true, New: func(capacity int, hash func(K) uint64) (mapping.Mapper[K], error) {
		return New(Config[K]{Capacity: capacity, Hash: hash})
	}})
}

// Package mapping tries the usual keys. These are cut in other ways.
func TestConformanceOfOtherKeys(t *testing.T) {
	t.Run("int8", conform[int8])
	t.Run("uint16", conform[uint16])
	t.Run("int32", conform[int32])
	t.Run("two lanes", conform[[2]uint32])
	t.Run("[13]byte", conform[[13]byte])
	t.Run("[4]uint64", conform[[4]uint64])
}

// model has goroutines churn keys of their own, and checks every result. The keys of
// all share files and homes.
func model[K comparable](t *testing.T, m *Map[K], keys []K) {
	const workers = 4
	steps := 20_000
	if invariants.Race || testing.Short() {
		steps = 2_000
	}
	var (
		wg   sync.WaitGroup
		owns [workers]map[K]mapping.Slot
	)
	for w := range owns {
		own, random := make(map[K]mapping.Slot), rand.New(rand.NewPCG(1, uint64(w)))
		owns[w] = own
		wg.Go(func() {
			for step := range mapping.Slot(steps) {
				k := keys[random.IntN(len(keys)/workers)*workers+w]
				want, mapped := own[k]
				if !mapped {
					want = mapping.NoSlot
				}
				got := slotOf(m, k)
				if got == want && random.IntN(2) == 0 {
					got, _ = m.Delete(k)
					delete(own, k)
				} else if got == want {
					if got, _ = m.Insert(k, step); !mapped {
						own[k], want = step, step
					}
				}
				if got != want {
					t.Errorf("step %d: %v gave slot %d; want %d", step, k, got, want)
					return
				}
			}
		})
	}
	wg.Wait()
	for _, own := range owns[1:] {
		maps.Copy(owns[0], own)
	}
	assert.Equal(t, owns[0], maps.Collect(m.All()))
	assert.Equal(t, len(owns[0]), m.Len())
	audit(t, m)
}

func firstKeys[K comparable](n int, nth func(int) K) (keys []K) {
	for i := range n {
		keys = append(keys, nth(i))
	}
	return keys
}

func TestAgainstAModel(t *testing.T) {
	t.Run("integers of one home", func(t *testing.T) {
		m := newMap[uint64](t, 0)
		model(t, m, sharingAHome(m, 24, integer))
	})
	t.Run("integers that are their own homes, and one that is not", func(t *testing.T) {
		m := newMap[uint64](t, 0)
		model(t, m, append(firstKeys(99, integer), 1<<minBits))
		assert.Zero(t, m.current.Load().flat)
	})
	t.Run("pages of one home", func(t *testing.T) {
		m := newMap[tag](t, 0)
		model(t, m, sharingAHome(m, 24, inOneFile))
	})
	t.Run("files that come and go", func(t *testing.T) {
		model(t, newMap[tag](t, 0), firstKeys(24, func(n int) tag { return page(n/2, n%2) }))
	})
	t.Run("files that trade a first cell", func(t *testing.T) {
		m := newMap[tag](t, 0)
		a, b, _ := rivals(m)
		model(t, m, firstKeys(16, func(n int) tag { return page([]int{a, b}[n/8], n) }))
	})
	t.Run("integers that growth makes small", func(t *testing.T) {
		model(t, newMap[uint64](t, 0), firstKeys(4000, func(n int) uint64 { return uint64(n%40)<<30 + uint64(n) }))
	})
	t.Run("so many files that the array goes", func(t *testing.T) {
		m := newMap[tag](t, 0)
		model(t, m, firstKeys(8000, func(n int) tag { return page(n, 0) }))
		assert.Nil(t, m.current.Load().words)
	})
}

// rivals returns two relations that have the same first cell in m's index, and that cell.
func rivals(m *Map[tag]) (a, b int, cell uintptr) {
	d := &m.current.Load().files
	first := func(relation int) uintptr {
		file, _ := d.split.Cut(key.Load(page(relation, 0)))
		return d.first(file)
	}
	for b = 2; first(b) != first(1); {
		b++
	}
	return 1, b, first(1)
}

func TestTheLargerOfTwoFilesGetsTheFirstCell(t *testing.T) {
	m := newMap[tag](t, 0)
	a, b, cell := rivals(m)
	table, pages := m.current.Load(), map[int]int{}
	resize := func(relation, to, wantHolder int) {
		t.Helper()
		for ; pages[relation] < to; pages[relation]++ {
			m.Insert(page(relation, pages[relation]), 1)
		}
		for ; pages[relation] > to; pages[relation]-- {
			m.Delete(page(relation, pages[relation]-1))
		}
		assert.Equal(t, table.inFile(page(wantHolder, 0)).file, table.files.cell(cell)&numberMask)
		audit(t, m)
	}
	resize(a, 2, a)
	resize(b, 4, a) // It is not yet large enough.
	resize(b, 6, b)
	resize(a, 14, a)
	resize(a, 0, a) // The cell is empty, as a has no number.
	resize(b, 7, b)
	resize(b, 0, b)
	assert.Equal(t, make([]uint32, len(table.files.index)), table.files.index)
}

func TestAllYieldsEachUntouchedKeyOnceWhileTheLoopInserts(t *testing.T) {
	for name, added := range map[string]func(int) tag{
		"the array grows":     func(n int) tag { return page(1, 100+n) },
		"the directory grows": func(n int) tag { return page(100+n%500, n) },
		"the array goes":      func(n int) tag { return page(100+n, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			m, want, got := newMap[tag](t, 0), make(map[tag]int), make(map[tag]int)
			for _, k := range append(sharingAHome(m, 10, inOneFile)[1:], firstKeys(50, func(n int) tag { return page(2+n%5, n) })...) {
				m.Insert(k, 1)
				want[k] = 1
			}
			first, n := m.current.Load(), 0
			for k := range m.All() {
				if want[k] != 0 {
					got[k]++
				}
				for end := n + 40; n < end; n++ {
					if k := added(n); want[k] == 0 {
						m.Insert(k, 2)
					}
				}
			}
			assert.Equal(t, want, got)
			assert.NotSame(t, first, m.current.Load())
		})
	}
}

func TestAHashThatPanicsChangesNothing(t *testing.T) {
	broken := false
	m, err := New(Config[tag]{Hash: func(k tag) uint64 {
		if broken {
			panic("broken")
		}
		return uint64(k.Block)
	}})
	require.NoError(t, err)
	keys := sharingAHome(m, 9, inOneFile)
	for _, k := range keys[:8] {
		m.Insert(k, 1)
	}
	before, table := maps.Collect(m.All()), m.current.Load()

	broken = true
	assert.Panics(t, func() { m.Insert(keys[8], 1) })
	assert.Panics(t, func() { m.Delete(keys[7]) })
	assert.Panics(t, func() { m.grow(table, size{}) })
	broken = false

	assert.Equal(t, before, maps.Collect(m.All()))
	audit(t, m)
	for _, k := range keys[:8] {
		_, deleted := m.Delete(k)
		assert.True(t, deleted, "no lock is left held")
	}
}

// The rest count steps and bytes.

func TestDenseRunsAreAllAtHome(t *testing.T) {
	const entries = 1 << 14
	integers := newMap[uint64](t, entries)
	for n := range entries {
		integers.Insert(uint64(n), 1)
	}
	assert.Zero(t, statsOf(integers).TotalChain)
	for _, files := range []int{1, 2, 16, 633} {
		m := newMap[tag](t, entries)
		for n := range entries {
			m.Insert(page(n%files, n/files), 1)
		}
		s := statsOf(m)
		assert.Zero(t, s.TotalChain, "%d files", files)
		assert.LessOrEqual(t, s.Bytes, int64(36*entries), "%d files", files)
	}
}

func TestAnyCapacityTakesAtMost36BytesAnEntry(t *testing.T) {
	// An array of 2^17 words is chosen from 30,841 entries on.
	for _, capacity := range []int{1 << 14, 20_000, 30_840, 30_841, 50_000} {
		m := newMap[tag](t, capacity)
		assert.LessOrEqual(t, statsOf(m).Bytes, int64(36*capacity), capacity)
		assert.Greater(t, len(m.current.Load().words), 2*capacity, "it holds its Capacity without growing")
	}
}

// healthy checks that a full table is still its first, and that few keys are far
// from home.
func healthy[K comparable](t *testing.T, m *Map[K], words int, what string) {
	t.Helper()
	table, s := m.current.Load(), statsOf(m)
	assert.Len(t, table.words, words, what)
	assert.Less(t, s.TotalChain, 2*s.Members, what)
	assert.Less(t, table.overflow.Len(), m.Len()/16, what)
}

func TestStridesDoNotPileUp(t *testing.T) {
	const entries = 1 << 11
	for shift := range 26 {
		for _, stride := range []uint64{1 << shift, 3 << shift, 1<<shift + 1} {
			m := newMap[uint64](t, entries)
			for n := range min(entries, m.current.Load().small/stride) {
				m.Insert(n*stride, 1)
			}
			healthy(t, m, 4*entries, fmt.Sprint("stride ", stride))
		}
	}
}

func TestRunsThatOverlapDoNotPileUp(t *testing.T) {
	const entries, files = 1 << 12, 4
	m := newMap[tag](t, entries)
	table := m.current.Load()
	for file := range files {
		start, _ := table.ofPage(uint32(file+1), 0)
		for n := range entries / files { // Each file's run starts at word zero.
			m.Insert(page(file, len(table.words)-int(start)+n), 1)
		}
	}
	assert.Equal(t, int64(files-1), statsOf(m).MaxCollisions)
	assert.Zero(t, table.overflow.Len())
	assert.Same(t, table, m.current.Load())
}

func TestFilesPackedIntoIntegersDoNotPileUp(t *testing.T) {
	const entries = 1 << 14
	for _, c := range []struct{ files, shift int }{{256, 12}, {16, 13}} {
		m := newMap[uint64](t, entries)
		for n := range entries {
			m.Insert(uint64(n%c.files<<c.shift|n/c.files), 1)
		}
		healthy(t, m, 4*entries, fmt.Sprint(c))
	}
}

func TestEndlessChurnLeavesNothingBehind(t *testing.T) {
	const entries = 1 << 10
	turns := 100
	if invariants.Race || testing.Short() {
		turns = 10
	}
	random := rand.New(rand.NewPCG(1, 1))
	for name, nth := range map[string]func(int) tag{
		"a sparse part of big files": func(int) tag { return page(random.IntN(20), random.IntN(1<<26)) },
		"new files for ever":         func(n int) tag { return page(n/8, n%8) },
	} {
		m, tenants := newMap[tag](t, entries), make([]tag, entries)
		var warm mapping.Stats
		for n := range turns * entries {
			if n == 2*entries {
				warm = statsOf(m)
			}
			m.Delete(tenants[n%entries])
			tenants[n%entries] = nth(n)
			m.Insert(tenants[n%entries], 1)
		}
		healthy(t, m, 4*entries, name)
		assert.InDelta(t, warm.Bytes, statsOf(m).Bytes, 512, "%s: only the overflow may gain a bucket", name)
		audit(t, m)
		for _, k := range tenants {
			m.Delete(k)
		}
		assert.Equal(t, make([]uint64, 4*entries), m.current.Load().words, name)
	}
}

// A home that counts none spares an insert the search of the overflow, so the hash is
// first called when the key is put there.
func TestAHashThatPanicsLeavesNoCount(t *testing.T) {
	m, err := New(Config[uint64]{Hash: func(uint64) uint64 { panic("broken") }})
	require.NoError(t, err)
	table, keys := m.current.Load(), sharingAHome(m, 2, integer)
	for _, offset := range table.offsets[atHome:] {
		m.Insert(uint64(offset), 1)
	}
	assert.Panics(t, func() { m.Insert(keys[1], 1) })
	audit(t, m)
	assert.NotPanics(t, func() { m.Lookup(keys[1]) })
}
