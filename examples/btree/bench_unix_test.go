//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A mappedTree is the same file read through a memory map, with no lock or check.
type mappedTree []byte

func (m mappedTree) get(key uint64) (uint64, bool) {
	for number := uint64(root); ; {
		page := node(m[number*pageSize:][:pageSize])
		if number = page.toward(key); number == none {
			return page.lookup(key)
		}
	}
}

// BenchmarkGet times random gets with every page cached, beside the memory map.
func BenchmarkGet(b *testing.B) {
	for _, keys := range []uint64{10_000, 100_000, 1_000_000} {
		path := filepath.Join(b.TempDir(), "tree")
		t, err := open(b.Context(), path, int(keys/100))
		require.NoError(b, err)
		for _, key := range rand.New(rand.NewPCG(1, 2)).Perm(int(keys)) {
			require.NoError(b, t.put(b.Context(), uint64(key), ^uint64(key)))
		}
		require.NoError(b, t.pool.Flush(b.Context()))
		file, err := os.Open(path)
		require.NoError(b, err)
		memory, err := unix.Mmap(int(file.Fd()), 0, int(t.pages)*pageSize, unix.PROT_READ, unix.MAP_SHARED)
		require.NoError(b, err)
		for goroutines := 1; goroutines <= 2; goroutines++ {
			b.Run(fmt.Sprintf("keys=%d/goroutines=%d", keys, goroutines), func(b *testing.B) { race(b, t, memory, keys, goroutines) })
		}
		require.EqualValues(b, 1, t.pool.Stats().Misses, "only the empty root was read")
		require.NoError(b, unix.Munmap(memory))
		require.NoError(b, file.Close())
		require.NoError(b, t.close())
	}
}

func race(b *testing.B, t *tree, mapped mappedTree, keys uint64, goroutines int) {
	ctx := b.Context()
	contestant := func(name string, get func(key uint64) uint64) measure.Contestant {
		return measure.Contestant{Name: name, WarmUp: int(keys / 20), Run: measure.Parallel(goroutines, func(_, n int) error {
			random := rand.NewPCG(rand.Uint64(), 0)
			for range n {
				if key := random.Uint64() >> 32 * keys >> 32; get(key) != ^key {
					return fmt.Errorf("%s lost key %d", name, key)
				}
			}
			return nil
		})}
	}
	pool := contestant("pool", func(key uint64) uint64 {
		value, _, _ := t.get(ctx, key)
		return value
	})
	mmap := contestant("mmap", func(key uint64) uint64 {
		value, _ := mapped.get(key)
		return value
	})
	var timings []measure.Timing
	for b.Loop() {
		var err error
		timings, err = measure.Interleave(ctx, measure.Options{Rounds: 51, Turn: 3 * time.Millisecond}, pool, mmap)
		require.NoError(b, err)
	}
	b.ReportMetric(timings[0].Median, "ns/op")
	b.ReportMetric(measure.Compare(timings[0], timings[1]).Median, "x-mmap")
}
