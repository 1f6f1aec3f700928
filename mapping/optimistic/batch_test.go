package optimistic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// batchWays returns the ways of looking up one batch that this build has.
func batchWays[K comparable](c *core[K]) map[string]func(*view[K], []K, []mapping.Slot) {
	ways := map[string]func(*view[K], []K, []mapping.Slot){"twin": c.lookupTogether}
	if hasKernel {
		ways["kernel"] = c.lookupByKernel
	}
	return ways
}

// randomKeys returns keys of a few random bytes, so that many are nearly equal. The
// first two are all zeros and all ones.
func randomKeys[K comparable](n int) []K {
	keys, random := make([]K, n), rand.New(rand.NewPCG(1, 1))
	for i := 1; i < n; i++ {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&keys[i])), unsafe.Sizeof(keys[i]))
		for range 2 {
			bytes[random.IntN(len(bytes))] = byte(random.Uint32())
		}
		for j := 0; i == 1 && j < len(bytes); j++ {
			bytes[j] = 0xff
		}
	}
	return keys
}

// batchesAgree tries batches of every length on a crowded table, before and during a move.
func batchesAgree[K comparable](t *testing.T, hash func(K) uint64) {
	t.Run(fmt.Sprintf("%T", *new(K)), func(t *testing.T) {
		keys := randomKeys[K](batchSize * (batchSize + 1) / 2)
		m, err := New(Config[K]{Hash: hash, Seed: 1})
		require.NoError(t, err)
		model := make(map[K]mapping.Slot)
		for i := 2; i < len(keys); i += 2 {
			model[keys[i]], _ = m.Insert(keys[i], mapping.Slot(i))
		}
		want := make([]mapping.Slot, len(keys))
		for i, k := range keys {
			if slot, ok := model[k]; ok {
				want[i] = slot
			} else {
				want[i] = mapping.NoSlot
			}
		}
		for range 2 {
			for name, lookup := range batchWays(&m.core) {
				v, got := m.move.Load().view(), make([]mapping.Slot, len(keys)+1)
				for n := 1; n <= batchSize; n++ {
					start := n * (n - 1) / 2
					lookup(&v, keys[start:][:n], got[start:][:n])
					require.Zero(t, got[start+n], "%s writes past %d slots", name, n)
				}
				require.Equal(t, want, got[:len(keys)], name)
			}
			m.beginMove()
			m.takeStep()
		}
	})
}

func TestBatchesOfEveryLengthAndKeysOfEverySize(t *testing.T) {
	type padded struct {
		File uint32
		Page uint64
	}
	batchesAgree[uint8](t, nil)
	batchesAgree[uint32](t, nil)
	batchesAgree[[5]byte](t, nil)
	batchesAgree[uint64](t, nil)
	batchesAgree[[8]byte](t, nil)
	batchesAgree[[3]uint32](t, nil)
	batchesAgree[[2]uint64](t, nil)
	batchesAgree[padded](t, nil)
	batchesAgree[tag](t, nil)
	batchesAgree[[3]uint64](t, nil)
	batchesAgree[[7]uint32](t, nil)
	batchesAgree[[31]byte](t, nil)
	batchesAgree[[4]uint64](t, nil)
	// Under these hashes only the comparison tells keys apart, and most have spilled.
	batchesAgree(t, func(k uint32) uint64 { return uint64(k % 16) })
	batchesAgree(t, func(k [3]uint32) uint64 { return uint64(k[0] % 16) })
	batchesAgree(t, func(k tag) uint64 { return uint64(k.Block % 16) })
	batchesAgree(t, func(k [4]uint64) uint64 { return k[1] % 16 })
}

// missesByOneBit checks that a key is not taken for one that differs in any one bit,
// by a batch or by a write. A constant hash gives the two the same control byte.
func missesByOneBit[K comparable](t *testing.T) {
	m, err := New(Config[K]{Hash: func(K) uint64 { return 0 }})
	require.NoError(t, err)
	var zero K
	m.Insert(zero, 1)
	v, slots := m.move.Load().view(), make([]mapping.Slot, 2)
	for bit := range 8 * unsafe.Sizeof(zero) {
		var k K
		*(*byte)(unsafe.Add(unsafe.Pointer(&k), bit/8)) = 1 << (bit % 8)
		for name, lookup := range batchWays(&m.core) {
			lookup(&v, []K{k, zero}, slots)
			require.Equal(t, []mapping.Slot{mapping.NoSlot, 1}, slots, "%s, %T, bit %d", name, k, bit)
		}
		absent, _ := m.Delete(k)
		inserted, _ := m.Insert(k, 2)
		kept, _ := m.Insert(k, 3)
		deleted, _ := m.Delete(k)
		require.Equal(t, []mapping.Slot{mapping.NoSlot, 2, 2, 2}, []mapping.Slot{absent, inserted, kept, deleted}, "%T, bit %d", k, bit)
	}
}

func TestEveryBitOfAKeyIsCompared(t *testing.T) {
	missesByOneBit[[4]byte](t)
	missesByOneBit[[8]byte](t)
	missesByOneBit[[12]byte](t)
	missesByOneBit[[16]byte](t)
	missesByOneBit[[20]byte](t)
	missesByOneBit[[24]byte](t)
	missesByOneBit[[28]byte](t)
	missesByOneBit[[32]byte](t)
}

// The kernel stands in an entry of all ones for a key that matches no control byte.
func TestAKeyOfAllOnesIsFoundAfterItHasSpilled(t *testing.T) {
	const ones = 1<<64 - 1
	m, err := New(Config[uint64]{Capacity: 100, Seed: 1})
	require.NoError(t, err)
	_, own := m.split(ones)
	for k, table := uint64(0), m.settled(); m.Len() < ways; k++ {
		if _, h := m.split(k); table.home(h) == table.home(own) && uint8(h|inUse) != uint8(own|inUse) {
			m.Insert(k, 1)
		}
	}
	m.Insert(ones, 2)
	for name, lookup := range batchWays(&m.core) {
		v, slots := m.move.Load().view(), []mapping.Slot{0}
		lookup(&v, []uint64{ones}, slots)
		assert.Equal(t, mapping.Slot(2), slots[0], name)
	}
}

func TestABatchInALargeTableMayOverwriteItsKeys(t *testing.T) {
	const entries = 6 * cachedBuckets // Crowded, so that many have spilled.
	m, err := New(Config[mapping.Slot]{Capacity: 4 * cachedBuckets})
	require.NoError(t, err)
	keys, want := make([]mapping.Slot, 2*entries+5), slices.Repeat([]mapping.Slot{mapping.NoSlot}, 2*entries+5)
	for i := range keys {
		if keys[i] = mapping.Slot(i); i%2 == 1 {
			want[i], _ = m.Insert(keys[i], keys[i]+1)
		}
	}
	m.LookupBatch(keys, keys)
	assert.True(t, slices.Equal(want, keys))
}
