package pagefile_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/pagefile"
)

// BenchmarkReadPage reports ReadPage's time over a bare pread's, on random pages
// that the kernel has cached: the median of rounds in which the two alternate.
func BenchmarkReadPage(b *testing.B) {
	const fileSize, readsPerRound = 64 << 20, 4096
	path := filepath.Join(b.TempDir(), "pages")
	require.NoError(b, os.WriteFile(path, make([]byte, fileSize), 0o600))
	bare, err := os.Open(path)
	require.NoError(b, err)
	defer func() { require.NoError(b, bare.Close()) }()
	fd, ctx := int(bare.Fd()), b.Context()

	for _, c := range []struct{ pageSize, goroutines int }{{4096, 1}, {4096, 2}, {8192, 1}, {8192, 2}} {
		b.Run(fmt.Sprintf("page=%d/goroutines=%d", c.pageSize, c.goroutines), func(b *testing.B) {
			store, err := pagefile.Open(pagefile.Config{Path: path, PageSize: c.pageSize, ReadOnly: true})
			require.NoError(b, err)
			round := func(read func(number uint64, page []byte) error) float64 {
				var wg sync.WaitGroup
				start := time.Now()
				for range c.goroutines {
					wg.Go(func() {
						page := make([]byte, c.pageSize)
						for range readsPerRound {
							if err := read(rand.Uint64N(uint64(fileSize/c.pageSize)), page); err != nil {
								b.Error(err)
							}
						}
					})
				}
				wg.Wait()
				return float64(time.Since(start))
			}
			var ratios []float64
			for b.Loop() {
				ours := round(func(number uint64, page []byte) error { return store.ReadPage(ctx, number, page) })
				ratios = append(ratios, ours/round(func(number uint64, page []byte) error {
					_, err := syscall.Pread(fd, page, int64(number)*int64(c.pageSize))
					return err
				}))
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "x-pread")
			require.NoError(b, store.Close())
		})
	}
}
