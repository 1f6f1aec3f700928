package trace

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/reflog"
	"github.com/bufmap/bufmap/mapping"
)

// loadRecorded records two gets of each of some distinct keys, and checks that
// the trace has them as the pool had.
func loadRecorded[K comparable](t *testing.T, keys ...K) *Trace {
	t.Helper()
	var text strings.Builder
	w := reflog.NewWriter[K](&text, 4096)
	for _, k := range append(keys, keys...) {
		w.Append(reflog.Get, k)
	}
	require.NoError(t, w.Close())
	trace, err := Load(t.Context(), stdin(text.String()), Options{})
	require.NoError(t, err)
	assert.Equal(t, Summary{
		Name: "standard input", Format: "recording", PageSize: 4096,
		References: int64(2 * len(keys)), Pages: int64(len(keys)), Relations: trace.Relations,
	}, trace.Summary)
	assert.Nil(t, trace.Kinds)
	hasher, err := key.NewHasher[K](nil, 1)
	require.NoError(t, err)
	for page, k := range keys {
		assert.Equal(t, hasher.Clear(key.Load(k)), trace.Words(uint32(page)))
	}
	return trace
}

func relationNames(trace *Trace) (names []string) {
	for _, tag := range trace.Tags {
		names = append(names, trace.RelationName(tag.RelFile))
	}
	return names
}

func TestARecordingKeepsItsKeys(t *testing.T) {
	type padded struct {
		file  int8
		shard uint64
		block int16
	}
	assert.EqualValues(t, 1, loadRecorded[int64](t, -1, 1<<32-1, 1<<32, 0).Relations)
	assert.EqualValues(t, 2, loadRecorded(t, [4]uint64{1 << 63, 2, 3, 4}, [4]uint64{1 << 63, 2, 3, 4 << 32}, [4]uint64{0, 2, 3, 4}).Relations)
	assert.Equal(t, []string{"-1/23", "-1/23", "-12/3"}, relationNames(loadRecorded(t, padded{-1, 23, -5}, padded{-1, 23, 5}, padded{-12, 3, 5})))
	assert.Equal(t, postgresTags, loadRecorded(t, postgresTags...).Tags)
}

func TestARecordingTellsReadsFromTheRest(t *testing.T) {
	const header = "bufmap-references 1 page-size=512 key=u32@0\n"
	trace := requireReads(t, header+"get 1\ndrop 9\ncreate 2\nprefetch 3\n"+header+"ring-get 3\nring-create 4\nget 1\ndrop 1\n",
		Options{}, blocks(1, 2, 3, 3, 4, 1, 1))
	assert.Equal(t, []Kind{Read, Create, Prefetch, RingRead, RingCreate, Read, Drop}, trace.Kinds)
	assert.EqualValues(t, 5, trace.References)
	assert.Equal(t, []uint32{0, 1, 2, 3, 0}, trace.Uses())
	assert.EqualValues(t, 2, trace.Profile().Misses(3))
	assert.EqualValues(t, 1, trace.Profile().Misses(4))
	assert.EqualValues(t, 0, trace.ProfileFrom(1).Misses(4))

	_, err := Load(t.Context(), stdin(header+"get 1\n"+strings.Replace(header, "512", "64", 1)), Options{})
	assert.ErrorContains(t, err, "line 3: a recording of another page size or key")
}

func TestWordsOfOtherTraces(t *testing.T) {
	assert.Equal(t, key.Load[uint64](1<<40+7), requireReads(t, "1099511627783\n", Options{}, blocks(1<<40+7)).Words(0))
	trace := requireReads(t, walInsert, Options{}, []mapping.Tag{postgresTags[0]})
	assert.Equal(t, key.Load(postgresTags[0]), trace.Words(0))
	assert.Equal(t, []string{"1663/5/16384"}, relationNames(trace))
}
