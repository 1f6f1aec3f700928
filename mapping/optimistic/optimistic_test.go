package optimistic

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

type tag = mapping.Tag

func page(relation, block uint32) tag {
	return tag{RelFile: mapping.RelFile{Tablespace: 1663, Database: 5, Relation: relation}, Block: block}
}

func constant(tag) uint64 { return 7 }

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
