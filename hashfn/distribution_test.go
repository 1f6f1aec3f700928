package hashfn_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

const keyCount = 4096

// crowding returns the pairs of keys that share one of 256 or 4,096 buckets, over
// what a random hash would give.
func crowding[K comparable](keys func(i uint32) K, hash func(K) uint64, shift int) (worst float64) {
	for _, buckets := range []uint64{256, 4096} {
		counts, pairs := make([]int, buckets), 0
		for i := range uint32(keyCount) {
			bucket := hash(keys(i)) >> shift % buckets
			pairs += counts[bucket]
			counts[bucket]++
		}
		worst = max(worst, float64(pairs)/(keyCount*(keyCount-1)/2/float64(buckets)))
	}
	return worst
}

// spreads checks the default hash in all the bits that tables use, and the other
// named hashes in their low bits.
func spreads[K comparable](t *testing.T, name string, keys func(uint32) K, others ...string) {
	t.Helper()
	for seed := range uint64(8) {
		h, err := key.NewHasher[K](nil, seed+1)
		require.NoError(t, err)
		for _, shift := range []int{0, 8, 52} {
			assert.Less(t, crowding(keys, h.Hash, shift), 1.6, "%s: seed %d, bits from %d", name, seed+1, shift)
		}
	}
	for _, other := range others {
		h, err := matrix.FindHash[K](other)
		require.NoError(t, err)
		assert.Less(t, crowding(keys, h.Func, 0), 1.25, "%s: %s", name, other)
	}
}

func TestRealisticKeysSpread(t *testing.T) {
	sound := []string{"pg", "xxhash", "rel-db", "rotate-xor", "mul-rotate", "combine"}
	page := func(db, rel, block uint32) mapping.Tag {
		return mapping.Tag{RelFile: mapping.RelFile{Tablespace: 1663, Database: 16384 + db, Relation: 16385 + rel}, Block: block}
	}
	relation := func(db, rel uint32) mapping.RelFileBackend {
		return mapping.RelFileBackend{RelFile: page(db, rel, 0).RelFile, Backend: -1}
	}
	spreads(t, "one table", func(i uint32) mapping.Tag { return page(0, 0, i) }, append(sound, "trivial")...)
	spreads(t, "partitions", func(i uint32) mapping.Tag { return page(0, i%1000*5, i/1000) }, sound...)
	spreads(t, "catalogs", func(i uint32) mapping.Tag { return page(i/64, i%64, 0) }, sound...)
	spreads(t, "one page of many databases", func(i uint32) mapping.Tag { return page(i, 0, 0) }, sound...)
	spreads(t, "relations", func(i uint32) mapping.RelFileBackend { return relation(0, 3*i) }, append(sound, "trivial", "trivial-db")...)
	spreads(t, "catalogs' relations", func(i uint32) mapping.RelFileBackend { return relation(i/64, i%64) }, sound...)
	spreads(t, "file and block", func(i uint32) uint64 { return uint64(i/64)<<32 | uint64(i%64) })
	spreads(t, "a grid in the first word", func(i uint32) [5]uint32 { return [5]uint32{i / 64, i % 64} })
	for _, shift := range []int{0, 7, 13, 20} {
		name := fmt.Sprint("stride 2^", shift)
		spreads(t, name+", blocks", func(i uint32) mapping.Tag { return page(0, 0, i<<shift) }, sound...)
		spreads(t, name+", integers", func(i uint32) uint64 { return uint64(i) << (2 * shift) }, "pg", "xxhash")
		for word := range 4 {
			spreads(t, fmt.Sprint(name, ", word ", word, " of 4"), func(i uint32) (k [4]uint64) { k[word] = uint64(i) << shift; return })
			spreads(t, fmt.Sprint(name, ", word ", word%3, " of 3"), func(i uint32) (k [3]uint64) { k[word%3] = uint64(i) << shift; return })
		}
	}
}
