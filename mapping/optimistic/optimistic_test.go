package optimistic

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

type tag = mapping.Tag

func page(relation, block uint32) tag {
	return tag{RelFile: mapping.RelFile{Tablespace: 1663, Database: 5, Relation: relation}, Block: block}
}

func newMap(t *testing.T, c Config[tag]) *Map[tag] {
	m, err := New(c)
	require.NoError(t, err)
	return m
}

func slotOf(m mapping.Mapper[tag], k tag) mapping.Slot {
	slot, _ := m.Lookup(k)
	return slot
}

// The marks are drawn from values that differ by a bit or by a borrow.
func TestMatchingMissesNoWayAndFlagsNoEmptyOne(t *testing.T) {
	alphabet := []uint64{0, 0x80, 0x81, 0x82, 0xfe, 0xff}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var b header[tag]
		for way := range ways {
			b.marks |= alphabet[random.IntN(len(alphabet))] << (8 * way)
		}
		for _, want := range alphabet[1:] {
			for way := range ways {
				mark, flagged := b.marks>>(8*way)&0xff, b.matching(want)>>(8*way+7)&1 == 1
				if mark == want && !flagged || flagged && mark == 0 {
					t.Fatalf("marks %016x, way %d, mark %02x: flagged is %v", b.marks, way, want, flagged)
				}
			}
		}
	}
}

func TestASpillCountSticksWhenFull(t *testing.T) {
	const h, rest = hash[tag](0x500), 9*oneVersion | locked
	state := uint64(rest)
	for range 40_000 {
		state = h.withSpill(state)
	}
	for range 39_999 {
		state = h.withoutSpill(state)
	}
	assert.True(t, h.mayHaveSpilled(state))
	assert.Equal(t, uint64(rest), state&^(spills|filter), "the count must not carry into its neighbours")
}

func TestASearchEndsThoughEveryBucketHasSpilled(t *testing.T) {
	m := newMap(t, Config[tag]{Capacity: 20})
	for i := range m.current.Load().headers {
		m.current.Load().headers[i].state = spills | filter
	}
	assert.Equal(t, mapping.NoSlot, slotOf(m, page(1, 1)))
}

func TestDeletionLeavesNoTrace(t *testing.T) {
	c := Config[tag]{Hash: func(k tag) uint64 { return uint64(k.Block % 5) }}
	shared := newMap(t, c)
	unshared, err := NewUnshared(c)
	require.NoError(t, err)
	for m, r := range map[mapping.Mapper[tag]]*reader[tag]{shared: &shared.reader, unshared: &unshared.reader} {
		for i := range uint32(500) {
			m.Insert(page(1, i), 1)
		}
		for k := range m.All() {
			m.Delete(k)
		}
		for _, b := range r.current.Load().headers {
			require.Zero(t, b.marks)
			require.Zero(t, b.state%oneVersion)
		}
	}
}

func TestMemoryStaysWithin56BytesAnEntry(t *testing.T) {
	m := newMap(t, Config[tag]{Seed: 1})
	table := m.current.Load()
	for i := range uint32(50_000) {
		m.Insert(page(i%7, i), 1)
		if grown := m.current.Load(); grown != table && i > 500 {
			table = grown
			s, _ := m.Stats()
			require.LessOrEqual(t, s.Bytes, 56*s.Members)
		}
	}
}

func TestATableHoldsItsCapacityWithoutGrowing(t *testing.T) {
	for _, capacity := range []int{1, 8, 9, 100, 2032, 20_000} {
		m := newMap(t, Config[tag]{Capacity: capacity})
		table := m.current.Load()
		for i := range capacity {
			m.Insert(page(1, uint32(i)), 1)
		}
		assert.Same(t, table, m.current.Load())
	}
}

func TestAllSkipsWhatWasDeletedAfterGrowth(t *testing.T) {
	m := newMap(t, Config[tag]{})
	for i := range uint32(100) {
		m.Insert(page(1, i), 1)
	}
	yielded := 0
	for range m.All() {
		yielded++
		m.grow(m.current.Load())
		for i := range uint32(100) {
			m.Delete(page(1, i))
		}
	}
	assert.Equal(t, 1, yielded)
}

// Growth hashes every stored key again, with buckets locked. A server that
// recovers from the panic must find the table as it was.
func TestAHashThatPanicsDuringGrowthLeavesTheTableUsable(t *testing.T) {
	const keys = 100
	callsLeft := -1
	m := newMap(t, Config[tag]{Hash: func(k tag) uint64 {
		if callsLeft--; callsLeft == 0 {
			panic("bad hash")
		}
		return uint64(k.Block)
	}})
	for i := range uint32(keys) {
		m.Insert(page(1, i), 1)
	}
	table := m.current.Load()
	before := slices.Clone(table.headers)
	for _, callsLeft = range []int{1, keys / 2, keys} {
		require.PanicsWithValue(t, "bad hash", func() { m.grow(table) })
		require.Same(t, table, m.current.Load())
		require.Equal(t, before, table.headers, "no bucket may stay locked")
		require.False(t, table.retired.Load())
	}
	for i := range uint32(keys) {
		_, deleted := m.Delete(page(1, i))
		require.True(t, deleted)
		m.Insert(page(2, i), 2)
		m.Insert(page(3, i), 3)
	}
	assert.NotSame(t, table, m.current.Load())
	assert.Len(t, maps.Collect(m.All()), 2*keys)
}

// keepsEveryBit stores the keys that have one bit set, through several growths.
func keepsEveryBit[K comparable](t *testing.T) {
	shared, err := New(Config[K]{})
	require.NoError(t, err)
	unshared, err := NewUnshared(Config[K]{Hash: func(K) uint64 { return 0 }})
	require.NoError(t, err)
	want := make(map[K]mapping.Slot)
	for bit := range 8 * unsafe.Sizeof(*new(K)) {
		var k K
		*(*byte)(unsafe.Add(unsafe.Pointer(&k), bit/8)) = 1 << (bit % 8)
		want[k] = mapping.NoSlot - 1 - mapping.Slot(bit)
	}
	for _, m := range []mapping.Mapper[K]{shared, unshared} {
		for k, slot := range want {
			m.Insert(k, slot)
		}
		require.Equal(t, want, maps.Collect(m.All()))
		for k, slot := range want {
			looked, _ := m.Lookup(k)
			batch := []mapping.Slot{0}
			mapping.LookupBatch(m, []K{k}, batch)
			deleted, _ := m.Delete(k)
			require.Equal(t, []mapping.Slot{slot, slot, slot}, append(batch, looked, deleted), "%T", k)
		}
	}
}

// These sizes lie on either side of each step in an entry's width.
func TestKeysOfEveryWidth(t *testing.T) {
	keepsEveryBit[[4]byte](t)
	keepsEveryBit[[5]byte](t)
	keepsEveryBit[[12]byte](t)
	keepsEveryBit[[13]byte](t)
	keepsEveryBit[[20]byte](t)
	keepsEveryBit[[21]byte](t)
	keepsEveryBit[[28]byte](t)
	keepsEveryBit[[29]byte](t)
}

func TestABatchInALargeTableAgreesWithSingleLookups(t *testing.T) {
	const entries = 6 * cachedBuckets // Crowded, so that many have spilled.
	m := newMap(t, Config[tag]{Capacity: 4 * cachedBuckets})
	keys := make([]tag, 2*entries+5)
	for i := range keys {
		if keys[i] = page(1, uint32(i)); i%2 == 1 {
			m.Insert(keys[i], mapping.Slot(i))
		}
	}
	slots := make([]mapping.Slot, len(keys))
	m.LookupBatch(keys, slots)
	for i, k := range keys {
		if slots[i] != slotOf(m, k) {
			t.Fatalf("key %d: the batch gives slot %d, and Lookup %d", i, slots[i], slotOf(m, k))
		}
	}
}
