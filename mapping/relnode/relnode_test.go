package relnode

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
)

// The figures were computed by PostgreSQL 18.6's own simplehash.h.
func TestMatchesSimplehash(t *testing.T) {
	text, err := os.ReadFile("../robinhood/testdata/simplehash-stats.tsv")
	require.NoError(t, err)
	rows := strings.Split(string(text), "\nrel\t")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		var (
			c                                               Config[mapping.RelFileBackend]
			databases, relations, firstDB, firstRel, stride uint32
			want                                            mapping.Stats
		)
		_, err := fmt.Sscan(row, &c.FillFactor, &c.Capacity, &databases, &relations, &firstDB, &firstRel, &stride,
			&want.Size, &want.Members, &want.TotalChain, &want.MaxChain, &want.TotalCollisions, &want.MaxCollisions)
		require.NoError(t, err)
		if testing.Short() && want.TotalChain > 1e5 {
			continue
		}
		m, err := New(c)
		require.NoError(t, err)
		for i := range databases * relations {
			rel := mapping.RelFile{Tablespace: 1663, Database: firstDB + i/relations, Relation: firstRel + i%relations*stride}
			m.Insert(mapping.RelFileBackend{RelFile: rel, Backend: -1}, 0)
		}
		got, _ := m.Stats()
		got.Bytes = 0
		assert.Equal(t, want, got, row)
	}
}

func TestTheInlineHashIsTheTrivialOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		rel := mapping.RelFile{Tablespace: random.Uint32(), Database: random.Uint32(), Relation: random.Uint32()}
		hashesAlike(t, mapping.RelFileBackend{RelFile: rel, Backend: random.Int32()})
		hashesAlike(t, mapping.Tag{RelFile: rel, Fork: random.Uint32(), Block: random.Uint32()})
		hashesAlike(t, random.Uint64())
	}
}

func hashesAlike[K comparable](t *testing.T, k K) {
	require.Equal(t, uint32(hashfn.Trivial(k)), inlineHash(&k), k)
}
