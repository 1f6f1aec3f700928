package consumers

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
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
