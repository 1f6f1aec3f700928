package optimistic

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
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

// eachForm runs a test on a shared and an unshared table.
func eachForm[K comparable](t *testing.T, config Config[K], test func(t *testing.T, m mapping.Mapper[K], c *core[K])) {
	t.Run("shared", func(t *testing.T) {
		m, err := New(config)
		require.NoError(t, err)
		test(t, m, &m.core)
	})
	t.Run("unshared", func(t *testing.T) {
		m, err := NewUnshared(config)
		require.NoError(t, err)
		test(t, m, &m.core)
	})
}

// The control bytes are drawn from values that differ by a bit or by a borrow.
func TestMatchingMissesNoWayAndFlagsNoEmptyOne(t *testing.T) {
	alphabet := []uint64{0, 0x80, 0x81, 0x82, 0xfe, 0xff}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var c control[tag]
		for way := range ways {
			c |= control[tag](alphabet[random.IntN(len(alphabet))] << (8 * way))
		}
		for _, want := range alphabet[1:] {
			for way := range ways {
				has, flagged := uint64(c)>>(8*way)&0xff, c.matching(hash[tag](want))>>(8*way+7)&1 == 1
				if has == want && !flagged || flagged && has == 0 {
					t.Fatalf("control bytes %016x, way %d, seeking %02x: flagged is %v", c, way, want, flagged)
				}
			}
		}
	}
}

func TestASpillCountSticksWhenFull(t *testing.T) {
	const h, rest = hash[tag](5), 9 * oneVersion
	state := uint64(rest)
	for range 70_000 {
		state = h.withSpill(state)
	}
	for range 69_999 {
		state = h.withoutSpill(state)
	}
	assert.True(t, h.mayHaveSpilled(state))
	assert.Equal(t, uint64(rest), state&^(spills|filter), "the count must not carry into its neighbours")
}

func TestASearchEndsThoughEveryBucketHasSpilled(t *testing.T) {
	m := newMap(t, Config[tag]{Capacity: 20})
	for bucket := range m.settled().buckets {
		m.settled().headerAt(bucket).state = spills | filter
	}
	assert.Equal(t, mapping.NoSlot, slotOf(m, page(1, 1)))
}

func TestAPathThatWrapsRoundLeavesItsStripe(t *testing.T) {
	table := newMap(t, Config[tag]{Capacity: 1000}).settled()
	assert.True(t, table.inOneStripe(0, 1))
	assert.False(t, table.inOneStripe(1, 0), "it passes through every other stripe")
}

func TestDeletionLeavesNoTrace(t *testing.T) {
	config := Config[tag]{Capacity: 500, Hash: func(k tag) uint64 { return uint64(k.Block % 5) }}
	eachForm(t, config, func(t *testing.T, m mapping.Mapper[tag], c *core[tag]) {
		for i := range uint32(500) {
			m.Insert(page(1, i), 1)
		}
		for k := range m.All() {
			m.Delete(k)
		}
		table := c.settled()
		for bucket := range table.buckets {
			require.Zero(t, table.headerAt(bucket).control)
			require.Zero(t, table.headerAt(bucket).state%oneVersion)
		}
		assert.Zero(t, table.filterBitsSet.Load())
	})
}

// Each goroutine writes a key and then reads the other's. If a write could return with
// its stores still in the CPU's store buffer, both could see the other's key as it was.
func TestAWriteHasTakenEffectWhenItReturns(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 || invariants.Race {
		t.Skip("this needs two goroutines side by side, at full speed")
	}
	const rounds = 20_000
	m := newMap(t, Config[tag]{Capacity: 1000})
	var arrived atomic.Int64
	var stale [2][rounds]bool
	var both sync.WaitGroup
	for side := range uint32(2) {
		both.Go(func() {
			for round := range int64(rounds) {
				// The later to arrive would be ahead by a cache miss, so it waits for varying times.
				if arrived.Add(1)%2 == 0 {
					for range round % 500 {
						arrived.Load()
					}
				}
				for spins := 0; arrived.Load() < 2*(round+1); spins++ {
					if spins > 1000 {
						runtime.Gosched()
					}
				}
				inserting := round%2 == 0
				if inserting {
					m.Insert(page(1, side), 1)
				} else {
					m.Delete(page(1, side))
				}
				_, found := m.Lookup(page(1, 1-side))
				stale[side][round] = found != inserting
			}
		})
	}
	both.Wait()
	for round := range rounds {
		require.False(t, stale[0][round] && stale[1][round], "round %d", round)
	}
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
