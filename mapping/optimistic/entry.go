package optimistic

import (
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// An entry is a key's words, with the slot in the low half of the last: three
// words for a Tag, and five for the largest key. Only the first width words of
// this type are the entry's own.
//
// Go cannot size an array by a type parameter, so this file finds entries in a
// flat array with unsafe. Each function takes the width as an argument, and is
// small enough to inline; the width is then a constant, and the tests on it
// vanish.
type entry [5]uint64

// widthOf returns the number of words in an entry for the key type.
func widthOf[K comparable](k K) uintptr { return (unsafe.Sizeof(k) + 4 + 7) / 8 }

// entryAt returns the entry in a way. The array has spare words at its end, so
// that the whole of the type always lies inside it.
func (t *table) entryAt(bucket, way, width uintptr) *entry {
	return (*entry)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.entries)), (bucket*ways+way)*width*8))
}

// headerAt is &t.headers[bucket] without the bounds check.
func (t *table) headerAt(bucket uintptr) *header {
	return (*header)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.headers)), bucket*unsafe.Sizeof(header{})))
}

// differs is zero if all of the entry's words before its last are the key's.
func (e *entry) differs(w key.Words, width uintptr) (diff uint64) {
	if width > 1 {
		diff = atomic.LoadUint64(&e[0]) ^ w.A
	}
	if width > 2 {
		diff |= atomic.LoadUint64(&e[1]) ^ w.B
	}
	if width > 3 {
		diff |= atomic.LoadUint64(&e[2]) ^ w.C
	}
	if width > 4 {
		diff |= atomic.LoadUint64(&e[3]) ^ w.D
	}
	return diff
}

// tail returns the entry's last word less the key's part of it. If that part
// matches, the high half is zero and the low half is the slot.
func (e *entry) tail(w key.Words, width uintptr) uint64 {
	return atomic.LoadUint64(&e[width-1]) ^ w.Word(width-1)
}

// fill writes an entry that no other goroutine can be reading.
func (e *entry) fill(w key.Words, slot mapping.Slot, width uintptr) {
	if width > 1 {
		e[0] = w.A
	}
	if width > 2 {
		e[1] = w.B
	}
	if width > 3 {
		e[2] = w.C
	}
	if width > 4 {
		e[3] = w.D
	}
	e[width-1] = w.Word(width-1) | uint64(slot)
}

// store writes an entry that a late reader of the way's last tenant may be
// reading still.
func (e *entry) store(w key.Words, slot mapping.Slot, width uintptr) {
	for i := range width - 1 {
		atomic.StoreUint64(&e[i], w.Word(i))
	}
	atomic.StoreUint64(&e[width-1], w.Word(width-1)|uint64(slot))
}

// load returns the entry's key and slot, which may be torn.
func (e *entry) load(width uintptr) (key.Words, mapping.Slot) {
	var c entry
	for i := range width {
		c[i] = atomic.LoadUint64(&e[i])
	}
	slot := mapping.Slot(c[width-1])
	c[width-1] ^= uint64(slot)
	return key.Words{A: c[0], B: c[1], C: c[2], D: c[3]}, slot
}

// touch starts to fetch both cache lines that the entry may lie in. The compiler
// keeps an atomic load although its value goes unused.
func (e *entry) touch(width uintptr) {
	atomic.LoadUint64(&e[0])
	atomic.LoadUint64(&e[width-1])
}
