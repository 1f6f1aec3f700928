package robinhood

import (
	"fmt"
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
	type key = mapping.RelFileBackend
	text, err := os.ReadFile("testdata/simplehash-stats.tsv")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	require.Len(t, rows, 140)
	for _, row := range rows {
		var (
			c                                               Config[key]
			hash, log                                       string
			databases, relations, firstDB, firstRel, stride uint32
			want                                            mapping.Stats
			byFill, byDistance, byShift                     int
		)
		_, err := fmt.Sscan(row, &hash, &c.FillFactor, &c.Capacity, &databases, &relations, &firstDB, &firstRel, &stride,
			&want.Size, &want.Members, &want.TotalChain, &want.MaxChain, &want.TotalCollisions, &want.MaxCollisions,
			&byFill, &byDistance, &byShift, &log)
		require.NoError(t, err)
		c.Hash = map[string]func(key) uint64{"hash_bytes": hashfn.PG[key], "rel": hashfn.RelNode}[hash]
		m, err := New(c)
		require.NoError(t, err)

		var growth []string
		for i := range databases * relations {
			members, size := m.Len(), len(m.table.Buckets)
			rel := mapping.RelFile{Tablespace: 1663, Database: firstDB + i/relations, Relation: firstRel + i%relations*stride}
			m.Insert(key{RelFile: rel, Backend: -1}, 0)
			for ; size < len(m.table.Buckets); size *= 2 {
				growth = append(growth, fmt.Sprintf("%d/%d", members, size))
			}
		}
		got, _ := m.Stats()
		got.Bytes = 0
		assert.Equal(t, want, got, row)
		assert.Equal(t, strings.NewReplacer("fill@", "", "dib@", "", "move@", "", "-", "").Replace(log), strings.Join(growth, ","), row)
	}
}

func TestFillOnlyReachesItsFill(t *testing.T) {
	for _, fill := range []float64{0.1, 0.5, 0.98} {
		entries := int(4096 * fill)
		m, err := New(Config[int]{FillFactor: fill, FillOnly: true})
		require.NoError(t, err)
		for i := range entries {
			m.Insert(i, 0)
			require.Less(t, m.Len(), len(m.table.Buckets), "one bucket stays empty")
		}
		assert.Len(t, m.table.Buckets, 4096)
	}
}

// Odin's map lost the entries that had wrapped round its array (issue 2667).
func TestDeletionShiftsBackAcrossTheEnd(t *testing.T) {
	m, err := New(Config[int]{Capacity: 50, Hash: func(int) uint64 { return 60 }})
	require.NoError(t, err)
	for i := range 20 {
		m.Insert(i, mapping.Slot(i))
	}
	require.Len(t, m.table.Buckets, 64)
	m.Delete(0)
	for i := 1; i < 20; i++ {
		slot, _ := m.Lookup(i)
		assert.Equal(t, mapping.Slot(i), slot)
	}
	s, _ := m.Stats()
	assert.Equal(t, int64(18), s.MaxChain)
}

// New keys must not feed the loop that inserts them without end.
func TestALoopThatInsertsYieldsNoMoreThanItsBuckets(t *testing.T) {
	m, err := New(Config[int]{})
	require.NoError(t, err)
	for i := range 100 {
		m.Insert(i, 0)
	}
	left := len(m.table.Buckets)
	for range m.All() {
		left--
		require.GreaterOrEqual(t, left, 0)
		for range 32 {
			m.Insert(m.Len(), 0)
		}
	}
}
