package hashfn_test

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

func defaultHash[K comparable](t testing.TB, seed uint64) func(K) uint64 {
	t.Helper()
	hash, err := hashfn.Default[K](seed)
	require.NoError(t, err)
	return hash
}

func TestDefaultIsTheTablesOwnHash(t *testing.T) {
	shape := func(c robinhood.Config[mapping.Tag]) mapping.Stats {
		m, err := robinhood.New(c)
		require.NoError(t, err)
		for block := range uint32(3000) {
			m.Insert(mapping.Tag{RelFile: rel, Block: block}, mapping.Slot(block))
		}
		stats, _ := m.Stats()
		return stats
	}
	own := shape(robinhood.Config[mapping.Tag]{Seed: 7})
	assert.Equal(t, own, shape(robinhood.Config[mapping.Tag]{Hash: defaultHash[mapping.Tag](t, 7)}))
	assert.NotEqual(t, own, shape(robinhood.Config[mapping.Tag]{Hash: defaultHash[mapping.Tag](t, 8)}))
}

func TestDefaultTakesZeroForARandomSeed(t *testing.T) {
	assert.NotEqual(t, defaultHash[uint64](t, 0)(1), defaultHash[uint64](t, 0)(1))
}

func TestDefaultIgnoresPaddingAndAllocatesNothing(t *testing.T) {
	type padded struct {
		Fork  uint8
		Block uint32
	}
	clean, dirty := padded{1, 2}, padded{1, 2}
	(*[8]byte)(unsafe.Pointer(&dirty))[2] = 0xff
	hash, hashTag := defaultHash[padded](t, 1), defaultHash[mapping.Tag](t, 1)
	assert.Equal(t, hash(clean), hash(dirty))
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = hash(clean) + hashTag(tag) }))
}

func TestDefaultReturnsRule1sError(t *testing.T) {
	hash, err := hashfn.Default[string](1)
	assert.Nil(t, hash)
	assert.ErrorContains(t, err, "string cannot be a key")
}

func BenchmarkTag(b *testing.B) {
	for name, hash := range map[string]func(mapping.Tag) uint64{
		"default": defaultHash[mapping.Tag](b, 1), "pg": hashfn.PG[mapping.Tag], "xxhash": hashfn.XX[mapping.Tag],
	} {
		b.Run("hash="+name, func(b *testing.B) {
			for k := tag; b.Loop(); k.Block++ {
				hash(k)
			}
		})
	}
}

func ExampleDefault() {
	hash, err := hashfn.Default[mapping.Tag](1)
	if err != nil {
		panic(err)
	}
	fmt.Println(hash(mapping.Tag{Block: 7}) == hash(mapping.Tag{Block: 8}))
	// Output: false
}
