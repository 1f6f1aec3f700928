package key

import (
	"math/rand/v2"
	"os/exec"
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/killtest"
)

type gappy struct {
	A uint8
	B uint64
	_ uint16
	C int16
}

// agrees flips each bit of random keys, and checks that their words change just
// when == says that the key has, and that the words give the key back.
func agrees[K comparable](t *testing.T) {
	h, err := NewHasher[K](nil, 1)
	require.NoError(t, err)
	words := func(k K) Words {
		if h.Func == nil {
			return Load(k)
		}
		return h.Clear(Load(k))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		var k K
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&k)), unsafe.Sizeof(k))
		for i := range bytes {
			bytes[i] = byte(random.Uint32())
		}
		for bit := range 8 * len(bytes) {
			before := k
			bytes[bit/8] ^= 1 << (bit % 8)
			name := reflect.TypeFor[K]().String()
			require.Equal(t, k == before, words(k) == words(before), name)
			require.Equal(t, k == before, h.Hash(k) == h.Hash(before), name)
			require.Equal(t, h.Clear(Load(k)), words(k), name)
			require.True(t, k == From[K](words(k)), name)
		}
	}
}

func TestWordsAgreeWithEquality(t *testing.T) {
	agrees[uint8](t)
	agrees[int16](t)
	agrees[uint32](t)
	agrees[int](t)
	agrees[uint64](t)
	agrees[[3]byte](t)
	agrees[[5]byte](t)
	agrees[[3]uint32](t)
	agrees[[16]byte](t)
	agrees[[5]uint32](t)
	agrees[[3]uint64](t)
	agrees[[31]byte](t)
	agrees[[4]uint64](t)
	agrees[gappy](t)
	agrees[struct {
		A uint32
		B [0]uint64
	}](t)
	agrees[struct { // Load takes it whole, padding and all.
		_ [0]uint64
		A uint16
	}](t)
}

// At its second level checkptr moves whatever unsafe points at to the heap, and
// ends the program if a view of it is larger than its allocation.
func TestWordsSurviveCheckptr(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || killtest.Emulated() {
		t.Skip("needs a go command whose programs run here")
	}
	out, err := exec.CommandContext(t.Context(),
		"go", "test", "-vet=off", "-gcflags=-d=checkptr=2", "-run=^TestWordsAgreeWithEquality$", ".").CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestWhatIsNoKey(t *testing.T) {
	for want, err := range map[string]error{
		"bool cannot be a key: it is no integer": Check[bool](),
		"it holds a value of type *int":          Check[[1]struct{ P *int }](),
		"it holds a value of type float32":       Check[struct{ _ float32 }](),
		"it holds no integer":                    Check[struct{}](),
		"it takes 33 bytes":                      Check[[33]byte](),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestSeeds(t *testing.T) {
	hash := func(seed uint64) uint64 {
		h, err := NewHasher[uint64](nil, seed)
		require.NoError(t, err)
		return h.Hash(42)
	}
	first := hash(7)
	assert.Equal(t, first, hash(7))
	assert.NotEqual(t, first, hash(8))
	assert.NotEqual(t, hash(0), hash(0))
}
