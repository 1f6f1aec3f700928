package filecache

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The comparison with other caches is in benchmarks/peers.
func BenchmarkCachedRead(b *testing.B) {
	f := open(b, newCache(b, mib, 16*kib), &source{size: 256 * kib})
	f.check(0, 256*kib)
	b.RunParallel(func(pb *testing.PB) {
		var p [128]byte
		for i := rand.Uint32(); pb.Next(); i += 0x9e3779b9 {
			if _, err := f.File.ReadAt(p[:], int64(i>>21)*128); err != nil {
				b.Error(err)
			}
		}
	})
}

// zeros is a source that takes no time.
var zeros = readerFunc(func(p []byte, _ int64) (int, error) {
	clear(p)
	return len(p), nil
})

// A miss should cost the same however many readers wait for another file.
func BenchmarkMiss(b *testing.B) {
	for _, readers := range []int64{0, 10_000} {
		b.Run(fmt.Sprint("stalledReaders=", readers), func(b *testing.B) {
			const frames = 16
			c, gate := newCache(b, frames*4*kib, 4*kib), make(chan struct{})
			defer close(gate)
			stalled, err := c.Open(readerFunc(func(p []byte, _ int64) (int, error) {
				<-gate
				return len(p), nil
			}), 1<<60)
			require.NoError(b, err)
			for range frames {
				ctx, cancel := context.WithTimeout(b.Context(), 5*time.Millisecond)
				_, _ = stalled.ReadAtContext(ctx, make([]byte, 1), 0)
				cancel()
			}
			want := c.Stats().Misses + readers
			for i := range readers {
				go func() { _, _ = stalled.ReadAtContext(b.Context(), make([]byte, 1), (1+i)*mib) }()
			}
			for c.Stats().Misses < want {
				runtime.Gosched()
			}
			sound, err := c.Open(zeros, 1<<60)
			require.NoError(b, err)
			for p, offset := make([]byte, 1), int64(0); b.Loop(); offset += mib {
				if _, err := sound.ReadAt(p, offset); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// To hint a range and read the oldest should cost the same however many hints wait.
func BenchmarkHint(b *testing.B) {
	for _, hints := range []int64{100, 100_000} {
		b.Run(fmt.Sprint("waiting=", hints), func(b *testing.B) {
			const pageSize = 128
			c := newCache(b, 2*hints*pageSize, pageSize)
			f, err := c.Open(zeros, 1<<60)
			require.NoError(b, err)
			for i := range hints {
				f.Prefetch(i*kib, 1)
			}
			for c.sourceCalls.Load() < hints {
				runtime.Gosched()
			}
			for p, i := make([]byte, 1), int64(0); b.Loop(); i++ {
				f.Prefetch((hints+i)*kib, 1)
				if _, err := f.ReadAt(p, i*kib); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
