package direct

import (
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
)

// A record is a version (D5), followed in memory by the words of a file.
//
// Go cannot size an array by a type parameter, so this file finds records and their
// words in a flat array with unsafe. Their number is a constant for each K, so once
// these methods are inlined, the tests on it vanish.
type record[K comparable] uint64

func recordWords[K comparable]() int { return int(1 + (unsafe.Sizeof(*new(K))+7)/8) }

// newRecords returns the record of number zero, which is the last of n. They run
// backwards because the compiler works out a difference once, but a sum again for
// each word that is loaded.
func newRecords[K comparable](n int) *record[K] {
	return &make([]record[K], n*recordWords[K]())[(n-1)*recordWords[K]()]
}

func (d *directory[K]) record(number uint32) *record[K] {
	size := 8 + (unsafe.Sizeof(*new(K))+7)&^7
	return (*record[K])(unsafe.Add(unsafe.Pointer(d.records), -int(uintptr(number)*size)))
}

func (r *record[K]) version() uint64 { return atomic.LoadUint64((*uint64)(r)) }

func (r *record[K]) advance() { atomic.AddUint64((*uint64)(r), 1) }

// differs is zero if the record holds the given file.
func (r *record[K]) differs(file key.Words) uint64 {
	diff := atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 8))) ^ file.A
	if unsafe.Sizeof(*new(K)) > 8 {
		diff |= atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 16))) ^ file.B
	}
	if unsafe.Sizeof(*new(K)) > 16 {
		diff |= atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 24))) ^ file.C
	}
	if unsafe.Sizeof(*new(K)) > 24 {
		diff |= atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 32))) ^ file.D
	}
	return diff
}

func (r *record[K]) words() []uint64 { return unsafe.Slice((*uint64)(r), recordWords[K]())[1:] }

// file returns what the record holds, which may be torn.
func (r *record[K]) file() key.Words {
	var w [4]uint64
	for i := range r.words() {
		w[i] = atomic.LoadUint64(&r.words()[i])
	}
	return key.Words{A: w[0], B: w[1], C: w[2], D: w[3]}
}

func (r *record[K]) setFile(file key.Words) {
	w := [...]uint64{file.A, file.B, file.C, file.D}
	for i := range r.words() {
		atomic.StoreUint64(&r.words()[i], w[i])
	}
}
