package benchmarks

import (
	"flag"
	"os"
	"testing"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

var full = flag.Bool("full", false, "cross every hash and key type with every workload and size")

// TestMain shortens the default -benchtime, as there are a thousand cells.
func TestMain(m *testing.M) {
	if err := flag.Set("test.benchtime", "40ms"); err != nil {
		panic(err)
	}
	os.Exit(m.Run()) // This parses the command line, which overrides the above.
}

// BenchmarkMatrix runs every strategy on every workload. Unless -full is given,
// the other hashes run only on the workloads that tell them apart, and the other
// key types only at the smaller sizes.
func BenchmarkMatrix(b *testing.B) {
	sizes := []int{2032, 16384, 131072, 1048576}
	runMatrix[mapping.Tag](b, sizes)
	if !*full {
		sizes = []int{2032, 131072}
	}
	runMatrix[mapping.RelFileBackend](b, sizes)
	runMatrix[uint64](b, sizes)
}

func runMatrix[K Key](b *testing.B, sizes []int) {
	for _, entries := range sizes {
		for _, w := range matrix.Workloads() {
			hashes := matrix.Hashes[K]()
			if telling := w.Name == "recovery" || w.Name == "databases"; !*full && (!telling || entries != sizes[0]) {
				hashes = hashes[:1]
			}
			runCells(b, w, entries, matrix.WithBaseline[K](), hashes)
		}
	}
}
