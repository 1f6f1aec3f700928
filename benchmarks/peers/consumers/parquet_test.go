package consumers

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/filecache"
)

type order struct {
	ID, Customer int64
	Price        float64
	Note         string
}

// Every row is read, which goes through four columns side by side.
func TestParquet(t *testing.T) {
	orders, rng := make([]order, 100_000), rand.New(rand.NewPCG(1, 2))
	for i := range orders {
		orders[i] = order{int64(i), rng.Int64N(5000), rng.Float64(), fmt.Sprintf("note %x", rng.Uint64())}
	}
	var content bytes.Buffer
	require.NoError(t, parquet.Write(&content, orders, parquet.MaxRowsPerRowGroup(50_000), parquet.PageBufferSize(16<<10)))

	compare(t, content.Bytes(), orders, func(file io.ReaderAt, size int64) ([]order, error) {
		return parquet.Read[order](file, size)
	})
}

type wideRow struct{ C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11 int64 }

var wantedColumns = []int{1, 7}

// Two of twelve columns are summed, in ten row groups with chunks of 800 kB. The source
// takes 30 ms a call, in simulated time.
func TestParquetColumns(t *testing.T) {
	const groups, groupRows = 10, 100_000
	rows, rng := make([]wideRow, groupRows), rand.New(rand.NewPCG(1, 2))
	var want int64
	var content bytes.Buffer
	w := parquet.NewGenericWriter[wideRow](&content, parquet.MaxRowsPerRowGroup(groupRows))
	for range groups {
		for i := range rows {
			rows[i] = wideRow{C1: rng.Int64N(1 << 40), C7: rng.Int64N(1 << 40)}
			want += rows[i].C1 + rows[i].C7
		}
		_, err := w.Write(rows)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	size := int64(content.Len())

	run := func(name string, cached, hints bool, options ...parquet.FileOption) (took time.Duration, fetched int64) {
		synctest.Test(t, func(t *testing.T) {
			source, start := &slowSource{content: bytes.NewReader(content.Bytes())}, time.Now()
			var reader io.ReaderAt = source
			var file *filecache.File
			if cached {
				cache, err := filecache.New(filecache.Config{})
				require.NoError(t, err)
				defer func() { assert.NoError(t, cache.Close()) }()
				file, err = cache.Open(source, size)
				require.NoError(t, err)
				reader = file
			}
			table, err := parquet.OpenFile(reader, size, append(options, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))...)
			require.NoError(t, err)
			if hints {
				for _, group := range table.Metadata().RowGroups {
					for _, column := range wantedColumns {
						chunk := group.Columns[column].MetaData
						file.Prefetch(cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize)
					}
				}
			}
			assert.Equal(t, want, sumColumns(t, table), name)
			synctest.Wait()
			took, fetched = time.Since(start), source.bytes.Load()
			t.Logf("%-24s %5d calls %6d KiB %6d ms", name, source.calls.Load(), fetched>>10, took.Milliseconds())
		})
		return took, fetched
	}
	_, needed := run("no cache", false, false)
	buffered, _ := run("parquet-go's own buffer", false, false, parquet.ReadBufferSize(4<<20))
	_, fetched := run("cache", true, false)
	assert.LessOrEqual(t, fetched, 2*needed)
	hinted, fetched := run("cache with hints", true, true)
	assert.LessOrEqual(t, hinted, buffered/4)
	assert.LessOrEqual(t, fetched, needed*5/4)
}

func sumColumns(t *testing.T, table *parquet.File) (sum int64) {
	values := make([]parquet.Value, 1024)
	for _, group := range table.RowGroups() {
		for _, column := range wantedColumns {
			reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[column])
			for {
				n, err := reader.ReadValues(values)
				for _, v := range values[:n] {
					sum += v.Int64()
				}
				if err != nil {
					require.ErrorIs(t, err, io.EOF)
					break
				}
			}
			require.NoError(t, reader.Close())
		}
	}
	return sum
}

type slowSource struct {
	content      io.ReaderAt
	calls, bytes atomic.Int64
}

func (s *slowSource) ReadAt(p []byte, offset int64) (int, error) {
	s.calls.Add(1)
	s.bytes.Add(int64(len(p)))
	time.Sleep(30 * time.Millisecond)
	return s.content.ReadAt(p, offset)
}
