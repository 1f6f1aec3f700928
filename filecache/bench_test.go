package filecache

import (
	"math/rand/v2"
	"testing"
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
