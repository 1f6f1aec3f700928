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
// flat array with unsafe. The width is a constant for each K, so once these
// methods are inlined, the tests on it vanish.
type entry[K comparable] [5]uint64

// width returns the number of words in an entry.
func (t *table[K]) width() uintptr { return (unsafe.Sizeof(*new(K)) + 4 + 7) / 8 }

// headerAt is &t.headers[bucket] without the bounds check.
func (t *table[K]) headerAt(bucket uintptr) *header[K] {
	return (*header[K])(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.headers)), bucket*unsafe.Sizeof(t.headers[0])))
}

// A row is the start of a bucket's entries. The array has spare words at its
// end, so that the whole of this type, and of an entry, always lies inside it.
type row[K comparable] [9]uint64

func (t *table[K]) rowAt(bucket, width uintptr) *row[K] {
	return (*row[K])(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.entries)), bucket*(ways*8*width)))
}

func (r *row[K]) entryAt(way, width uintptr) *entry[K] {
	return (*entry[K])(unsafe.Add(unsafe.Pointer(r), way*width*8))
}

// touch starts to fetch the row's first two cache lines, which have most of its
// entries since the lowest empty way is filled first. Their address needs only
// the hash, so a CPU that predicts a hit fetches them while it waits for the
// header, and the two cache misses take the time of one. The compiler keeps an
// atomic load although its value goes unused.
func (r *row[K]) touch() {
	atomic.LoadUint64(&r[0])
	atomic.LoadUint64(&r[8])
}

// lastWord returns the key's part of the entry's last word.
func (*entry[K]) lastWord(w key.Words, width uintptr) uint64 {
	switch width {
	case 1:
		return w.A
	case 2:
		return w.B
	case 3:
		return w.C
	case 4:
		return w.D
	}
	return 0
}

// differs is zero if all of the entry's words before its last are the key's.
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

// tail returns the entry's last word less the key's part of it. If that part
// matches, the high half is zero and the low half is the slot.
func (e *entry[K]) tail(lastWord uint64, width uintptr) uint64 {
	return atomic.LoadUint64(&e[width-1]) ^ lastWord
}

// fill writes an entry that no other goroutine can be reading.
func (e *entry[K]) fill(w key.Words, last uint64, width uintptr) {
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
	e[width-1] = last
}

// store writes an entry that a late reader of the way's last tenant may be
// reading still.
func (e *entry[K]) store(w key.Words, last uint64, width uintptr) {
	if width > 1 {
		atomic.StoreUint64(&e[0], w.A)
	}
	if width > 2 {
		atomic.StoreUint64(&e[1], w.B)
	}
	if width > 3 {
		atomic.StoreUint64(&e[2], w.C)
	}
	if width > 4 {
		atomic.StoreUint64(&e[3], w.D)
	}
	atomic.StoreUint64(&e[width-1], last)
}

// load returns the entry's key and slot, which may be torn.
func (e *entry[K]) load(width uintptr) (key.Words, mapping.Slot) {
	var c entry[K]
	for i := range width {
		if i == width-1 {
			pause[K](midEntry)
		}
		c[i] = atomic.LoadUint64(&e[i])
	}
	slot := mapping.Slot(c[width-1])
	c[width-1] ^= uint64(slot)
	return key.Words{A: c[0], B: c[1], C: c[2], D: c[3]}, slot
}

// touch starts to fetch both cache lines that the entry may lie in.
func (e *entry[K]) touch(width uintptr) {
	atomic.LoadUint64(&e[0])
	atomic.LoadUint64(&e[width-1])
}
