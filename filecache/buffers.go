package filecache

import (
	"math/bits"
	"sync"

	"github.com/bufmap/bufmap/internal/hugepage"
)

// buffers recycles the memory of calls. The collector does not count the pool's
// pages, so it would otherwise run every few misses.
type buffers [4 * bits.UintSize]sync.Pool // of *[]byte, by class

// classOf rounds n up to one of four sizes in each doubling.
func classOf(n int) (class, size int) {
	shift := max(bits.Len(uint(n-1))-3, 0)
	steps := (n - 1) >> shift
	return 4*shift + steps, (steps + 1) << shift
}

// get returns n bytes, which may hold anything.
func (bs *buffers) get(n int) *[]byte {
	class, size := classOf(n)
	b, ok := bs[class].Get().(*[]byte)
	if !ok {
		b = new(hugepage.Make[byte](size)) // which spares a long read most of its page faults
	}
	*b = (*b)[:n]
	return b
}

func (bs *buffers) put(b *[]byte) {
	class, _ := classOf(cap(*b))
	bs[class].Put(b)
}
