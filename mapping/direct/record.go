package direct

import (
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
)

// A record is a version (D5), and then the words of a file. Only as many words of
// this type are the record's own as K needs.
//
// Go cannot size an array by a type parameter, so records are found in a flat array
// with unsafe. Once these methods are inlined, the tests on the size vanish.
type record[K comparable] [5]uint64

func recordWords[K comparable]() int { return int(1 + (unsafe.Sizeof(*new(K))+7)/8) }

// record returns a number's record. The array has spare words at its end, so that
// the whole of the type always lies inside it.
func (d *directory[K]) record(number uint32) *record[K] {
	size := 8 + (unsafe.Sizeof(*new(K))+7)&^7
	return (*record[K])(unsafe.Add(unsafe.Pointer(unsafe.SliceData(d.records)), uintptr(number)*size))
}

func (r *record[K]) version() uint64 { return atomic.LoadUint64(&r[0]) }

func (r *record[K]) advance() { atomic.AddUint64(&r[0], 1) }

// differs is zero if the record holds the given file.
func (r *record[K]) differs(file key.Words) uint64 {
	diff := atomic.LoadUint64(&r[1]) ^ file.A
	if unsafe.Sizeof(*new(K)) > 8 {
		diff |= atomic.LoadUint64(&r[2]) ^ file.B
	}
	if unsafe.Sizeof(*new(K)) > 16 {
		diff |= atomic.LoadUint64(&r[3]) ^ file.C
	}
	if unsafe.Sizeof(*new(K)) > 24 {
		diff |= atomic.LoadUint64(&r[4]) ^ file.D
	}
	return diff
}

// file returns what the record holds, which may be torn.
func (r *record[K]) file() key.Words {
	var w [4]uint64
	for i := range recordWords[K]() - 1 {
		w[i] = atomic.LoadUint64(&r[1+i])
	}
	return key.Words{A: w[0], B: w[1], C: w[2], D: w[3]}
}

func (r *record[K]) setFile(file key.Words) {
	w := [...]uint64{file.A, file.B, file.C, file.D}
	for i := range recordWords[K]() - 1 {
		atomic.StoreUint64(&r[1+i], w[i])
	}
}
