package optimistic

import (
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// An entry is a key's words, with the slot in the high half of the last: three
// words for a Tag, and five for the largest key. Only the first width words of
// this type are the entry's own.
//
// Go cannot size an array by a type parameter, so this file finds entries in a
// flat array with unsafe. The width is a constant for each K, so once these
// methods are inlined, the tests on it vanish.
type entry[K comparable] [5]uint64

// A pair is a copy of an entry.
type pair struct {
	words key.Words
	slot  mapping.Slot
}

// width returns the number of words in an entry.
func (t *table[K]) width() uintptr { return (unsafe.Sizeof(*new(K)) + 4 + 7) / 8 }

// headerAt returns a bucket's header.
func (t *table[K]) headerAt(bucket uintptr) *header[K] {
	return (*header[K])(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.headers)), bucket*unsafe.Sizeof(header[K]{})))
}

// entryAt returns the entry in the lowest way of a set.
//
// For way n, subtracting one from the set gives bytes 0 to n their low bit. The product
// then has n widths in its top byte, which is the number of words before the entry.
// Counting trailing zeros would compile to BSF, which is microcode on AMD's Zen 3.
func (t *table[K]) entryAt(bucket uintptr, s waySet[K], width uintptr) *entry[K] {
	before := uint64(s-1) & lowBits * (lowBits >> 8 * uint64(width)) >> 56
	return (*entry[K])(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.entries)), bucket*(ways*8*width)+uintptr(before)*8))
}

// spareWords end the array of entries. They keep inside it all five words of an entry
// in the last way, and the nine that touch spans in the last bucket.
const spareWords = 9

// touch starts to fetch the first two cache lines of a bucket's entries, which
// have most of them since the lowest empty way is filled first. Their address
// needs only the hash, so a CPU that predicts a hit fetches them while it waits
// for the header, and two cache misses take the time of one. The compiler keeps
// an atomic load although its value goes unused.
func (t *table[K]) touch(bucket, width uintptr) {
	words := (*[spareWords]uint64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.entries)), bucket*(ways*8*width)))
	atomic.LoadUint64(&words[0])
	atomic.LoadUint64(&words[8])
}

// lastLane returns the key's part of an entry's last word. It has a type parameter only
// so that it inlines (see package key). Were that K, each caller would spend two
// instructions on finding its dictionary.
func lastLane[W uintptr](w key.Words, width W) uint32 {
	switch width {
	case 1:
		return uint32(w.A)
	case 2:
		return uint32(w.B)
	case 3:
		return uint32(w.C)
	case 4:
		return uint32(w.D)
	}
	return 0
}

// differs is zero if all of the entry's words before its last are the key's. With
// finish it is the comparison of an entry, which as one function would not inline.
func (e *entry[K]) differs(w key.Words, width uintptr) (diff uint64) {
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

// finish compares what differs left out, and returns the slot beside it.
func (e *entry[K]) finish(w key.Words, width uintptr) (mapping.Slot, bool) {
	word := atomic.LoadUint64(&e[width-1])
	return mapping.Slot(word >> 32), uint32(word) == lastLane(w, width)
}

// fill writes an entry with ordinary stores, so no other goroutine may be reading it.
func (e *entry[K]) fill(w key.Words, lane uint32, slot mapping.Slot, width uintptr) {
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
	e[width-1] = uint64(slot)<<32 | uint64(lane)
}

// newEntry returns an entry that is in no table.
func newEntry[K comparable](w key.Words, slot mapping.Slot) *entry[K] {
	e := &entry[K]{w.A, w.B, w.C, w.D}
	e[(unsafe.Sizeof(*new(K))+3)/8] |= uint64(slot) << 32
	return e
}

// wordOf returns a key's part of the word at an offset in its entry.
func wordOf[N uintptr](word *uint64, offset, size N) uint64 {
	switch {
	case size > offset+4:
		return *word
	case size > offset:
		return uint64(uint32(*word))
	}
	return 0
}

// load returns the entry's key and slot, which may be torn.
func (e *entry[K]) load(width uintptr) (key.Words, mapping.Slot) {
	var c entry[K]
	for i := range width - 1 {
		c[i] = atomic.LoadUint64(&e[i])
	}
	pause[K](midEntry)
	last := atomic.LoadUint64(&e[width-1])
	c[width-1] = uint64(uint32(last))
	return key.Words{A: c[0], B: c[1], C: c[2], D: c[3]}, mapping.Slot(last >> 32)
}

// touch starts to fetch both cache lines that the entry may lie in.
func (e *entry[K]) touch(width uintptr) {
	atomic.LoadUint64(&e[0])
	atomic.LoadUint64(&e[width-1])
}
