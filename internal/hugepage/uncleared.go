package hugepage

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/bufmap/bufmap/internal/invariants"
)

// Uncleared is Make for words that are written before they are read, and so may hold anything.
//
// Go clears memory that it reuses, in small pages, which takes a good part of a second for a
// gigabyte. The room of a strings.Builder is the one allocation that it does not clear.
func Uncleared(n int) []uint64 {
	const wordSize = 8
	if invariants.Enabled && n < pageSize/wordSize { // so that tests find a reader that counts on zeros
		return slices.Repeat([]uint64{0xa5c3_96e1_87d2_b4f9}, n)
	}
	if n < pageSize/wordSize || n > math.MaxInt/wordSize {
		return Make[uint64](n)
	}
	var room strings.Builder
	room.Grow(n * wordSize)
	room.WriteByte(0)
	start := unsafe.Pointer(unsafe.StringData(room.String())) // A large object starts on a page.
	return withAdvice(unsafe.Slice((*uint64)(start), n))
}
