package pgtables

import (
	"math/bits"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

type key = mapping.RelFileBackend

func relationKey(database, number int) *key {
	return &key{RelFile: mapping.RelFile{Tablespace: 1663, Database: uint32(database), Relation: uint32(16385 + 3*number)}, Backend: -1}
}

func TestSizesArePostgreSQLs(t *testing.T) {
	assert.EqualValues(t, 112, unsafe.Sizeof(relation{}))
	if bits.UintSize == 64 {
		assert.EqualValues(t, 16, unsafe.Sizeof(bucket{}))
		assert.EqualValues(t, 16+112, unsafe.Sizeof(element[key, RelationData]{}))
	}
}

// agreesWithAMap makes random calls on keys that are numbered below 2,000.
func agreesWithAMap[K comparable](t *testing.T, keys Callbacks[K], keyOf func(int) *K) {
	table, model := NewDynahash[K, int](3, keys), map[K]int{}
	rng, most := rand.New(rand.NewPCG(1, 2)), 0
	for step := 1; step < 10_000; step++ {
		k := keyOf(rng.IntN(2000))
		want, present := model[*k]
		require.Equal(t, present, table.Find(k) != nil)
		if rng.IntN(3) == 0 {
			table.Remove(k)
			delete(model, *k)
			continue
		}
		require.Equal(t, want, *table.Enter(k))
		*table.Find(k), model[*k] = step, step
		most = max(most, len(model))
	}
	assert.EqualValues(t, len(model), table.Stats().Members)
	assert.InDelta(t, most, table.Stats().Size, 1, "a bucket for each entry")
}

func TestDynahashAgreesWithAMap(t *testing.T) {
	inFourDatabases := func(n int) *key { return relationKey(n%4, n/4) }
	agreesWithAMap(t, Blobs[key](), inFourDatabases)
	agreesWithAMap(t, RelNode(), inFourDatabases)
	agreesWithAMap(t, Blobs[int32](), func(n int) *int32 { return new(int32(n)) })
}

func TestDynahashCountsItsChains(t *testing.T) {
	table := NewDynahash[key, int](400, RelNode())
	for database := range 4 {
		table.Enter(relationKey(database, 0))
	}
	assert.Equal(t, mapping.Stats{Size: 512, Members: 4, TotalChain: 6, MaxChain: 3}, table.Stats())
}

// robinhood is in turn held to figures from PostgreSQL.
func TestSimplehashHasTheShapeOfRobinhood(t *testing.T) {
	for _, hash := range []func(key) uint64{hashfn.PG[key], threadhash.RotateXor[key], hashfn.RelNode} {
		for _, c := range []struct{ databases, relations int }{{1, 1831}, {1, 2032}, {1, 7032}, {20, 100}} {
			table := NewSimplehash(400)
			twin, err := robinhood.New(robinhood.Config[key]{Capacity: 400, Hash: hash})
			require.NoError(t, err)
			for n := range c.databases * c.relations {
				k := relationKey(n/c.relations, n%c.relations)
				table.Enter(k, uint32(hash(*k))).Slot = mapping.Slot(n)
				twin.Insert(*k, mapping.Slot(n))
			}
			for k, slot := range twin.All() {
				require.Equal(t, slot, table.Enter(&k, uint32(hash(k))).Slot)
			}
			absent := relationKey(c.databases, 0)
			assert.Nil(t, table.Find(absent, uint32(hash(*absent))))
			want, _ := twin.Stats()
			assert.Equal(t, mapping.Stats{Size: want.Size, Members: want.Members, TotalChain: want.TotalChain, MaxChain: want.MaxChain},
				table.Stats(), c)
		}
	}
}
