package direct

import (
	"maps"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// shape churns keys made of extreme bytes, with rubbish in their padding, and
// compares every result with a Go map's.
func shape[K comparable](t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		keys := make([]K, []int{40, 600, 4000}[seed%3])
		for i := range keys {
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(&keys[i])), unsafe.Sizeof(keys[i]))
			fill := []byte{0, 0xff}[random.IntN(2)]
			for j := range bytes {
				bytes[j] = fill
			}
			for range random.IntN(4) {
				bytes[random.IntN(len(bytes))] = []byte{0, 1, 0x7f, 0x80, 0xff, byte(random.Uint32())}[random.IntN(6)]
			}
		}
		m, want := newMap[K](t, int(seed/3)*20_000), make(map[K]mapping.Slot)
		for range 3 * len(keys) {
			k := keys[random.IntN(len(keys))]
			old, mapped := want[k]
			if !mapped {
				old = mapping.NoSlot
			}
			var batch [1]mapping.Slot
			m.LookupBatch([]K{k}, batch[:])
			got := [3]mapping.Slot{slotOf(m, k), batch[0]}
			expected := [3]mapping.Slot{old, old, old}
			if random.IntN(4) == 0 {
				got[2], _ = m.Delete(k)
				delete(want, k)
			} else {
				slot := []mapping.Slot{0, mapping.NoSlot - 1, 1 << 31}[random.IntN(3)]
				if got[2], _ = m.Insert(k, slot); !mapped {
					want[k], expected[2] = slot, slot
				}
			}
			if got != expected {
				t.Fatalf("seed %d: %v gave %v; want %v", seed, k, got, expected)
			}
		}
		require.True(t, maps.Equal(want, maps.Collect(m.All())), "seed %d", seed)
		require.Equal(t, len(want), m.Len())
		audit(t, m)
	}
}

func TestKeysOfEveryShape(t *testing.T) {
	t.Run("int64", shape[int64])
	t.Run("int16", shape[int16])
	t.Run("[3]byte", shape[[3]byte])
	t.Run("[4]int64", shape[[4]int64])
	t.Run("Tag", shape[tag])
	t.Run("a hole", shape[struct {
		a uint8
		b uint32
	}])
	t.Run("a tail", shape[struct {
		a uint64
		b uint16
	}])
	t.Run("a blank tail", shape[struct {
		a, b uint32
		_    [8]byte
	}])
	t.Run("aligned halves", shape[struct {
		_    [0]uint64
		a, b int32
	}])
	t.Run("a blank head", shape[struct{ _, a uint16 }])
}
