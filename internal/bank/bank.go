// Package bank is the set-associative array under the linear and banked
// strategies and under the SLRU: a number of banks, each of a few ways that are
// searched by scanning. The caller picks the bank, and keeps whatever goes with
// a key in arrays of its own.
//
// Beside each key lies its mark, one byte of its hash, or zero for an empty
// way. The scalar scan is PostgreSQL's loop, which compares key after key. The
// vector scan compares 32 marks at once (8 without AVX2), and reads only the
// keys whose marks match.
//
// A Table does no locking. Calls on different banks never touch the same way.
package bank

import (
	"math/bits"
	"unsafe"

	"github.com/bufmap/bufmap/internal/hugepage"
)

// A Mark is a key's fingerprint. No key's mark is zero.
type Mark = byte

// MarkOf derives a mark from a key's hash. It mixes first, since keys of one
// bank share their hash's remainder and a trivial hash has nothing else. It
// is generic in order to inline; see package key.
func MarkOf[H ~uint64](hash H) Mark { return max(1, Mark(hash*0x9e3779b97f4a7c15>>56)) }

// Config gives a table's shape.
type Config struct {
	Banks, Ways int
	// Scalar picks the scalar scan.
	Scalar bool
	// Apart pads each bank to whole cache lines, for banks under different locks.
	Apart bool
	// Header is the bytes to leave before each bank's marks, for the caller's lock: a
	// multiple of 8. The two then get cache lines of their own. See [Table.Header].
	Header int
}

// A Table holds the keys of all banks.
type Table[K comparable] struct {
	keys                  []K
	marks                 []Mark
	keyStride, markStride int
	ways, header          int
	scalar                bool
}

const cacheLine = 64

// New returns an empty table.
func New[K comparable](c Config) Table[K] {
	t := Table[K]{ways: c.Ways, header: c.Header, scalar: c.Scalar}
	t.keyStride, t.markStride = strides[K](c)
	t.keys = hugepage.Make[K](c.Banks * t.keyStride)
	// The spare line lets a vector load run past the last bank.
	t.marks = hugepage.Make[Mark](c.Banks*t.markStride + cacheLine)[c.Header:]
	return t
}

// strides returns the distances from one bank's keys and marks to the next bank's.
func strides[K comparable](c Config) (keys, marks int) {
	keys = c.Ways
	for c.Apart && keys*int(unsafe.Sizeof(*new(K)))%cacheLine != 0 {
		keys++
	}
	if c.Apart || c.Header > 0 {
		return keys, roundUp(c.Header+c.Ways, cacheLine)
	}
	return keys, roundUp(c.Ways, wordMarks)
}

// Need returns the memory that the banks of a new table would take.
func Need[K comparable](c Config) uint64 {
	keys, marks := strides[K](c)
	return uint64(c.Banks) * (uint64(keys)*uint64(unsafe.Sizeof(*new(K))) + uint64(marks))
}

// Header returns the address of a bank's header, which starts as zeros. It must
// hold no pointer, since the garbage collector takes it for bytes.
func (t *Table[K]) Header(bank int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(&t.marks[bank*t.markStride]), -t.header)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// Find returns the way of the bank that holds key, or -1.
func (t *Table[K]) Find(bank int, key K, mark Mark) int {
	if t.scalar {
		keys := t.keys[bank*t.keyStride:][:t.ways]
		for way := range keys {
			if keys[way] == key && t.marks[bank*t.markStride+way] != 0 {
				return way
			}
		}
		return -1
	}
	for from := 0; from < t.ways; from += chunkMarks {
		var skipped int
		var matches uint64
		if at := bank*t.markStride + from; hasAVX2 { // This is match, which is too long to inline.
			skipped, matches = matchAVX2(&t.marks[at], t.ways-from, mark)
		} else {
			skipped, matches = matchWords(t.marks[at:][:t.ways-from], mark)
		}
		from += skipped
		for ; matches != 0; matches &= matches - 1 {
			if way := from + bits.TrailingZeros64(matches); t.keys[bank*t.keyStride+way] == key {
				return way
			}
		}
	}
	return -1
}

// Free returns the first empty way of the bank, or -1.
func (t *Table[K]) Free(bank int) int {
	marks := t.marks[bank*t.markStride:][:t.ways]
	if t.scalar {
		for way, mark := range marks {
			if mark == 0 {
				return way
			}
		}
	} else if skipped, matches := match(marks, 0); matches != 0 {
		return skipped + bits.TrailingZeros64(matches)
	}
	return -1
}

// Put stores key in a way, in place of whatever was there.
func (t *Table[K]) Put(bank, way int, key K, mark Mark) {
	t.keys[bank*t.keyStride+way] = key
	t.marks[bank*t.markStride+way] = mark
}

// Clear empties a way.
func (t *Table[K]) Clear(bank, way int) { t.marks[bank*t.markStride+way] = 0 }

// At returns the key in a way, and whether the way is in use.
func (t *Table[K]) At(bank, way int) (K, bool) {
	return t.keys[bank*t.keyStride+way], t.marks[bank*t.markStride+way] != 0
}

// Bytes returns the memory that the table holds.
func (t *Table[K]) Bytes() int64 {
	var key K
	return int64(len(t.keys))*int64(unsafe.Sizeof(key)) + int64(t.header+len(t.marks))
}
