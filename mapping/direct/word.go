package direct

import (
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// The types of this file take K only so that their methods inline wherever the
// table is compiled; package internal/key says why.

// A word is one element of the array. From its highest bit it has the place and the
// tag of the entry that lies here, which may be another home's, then the count of
// this home's displaced entries, and then the entry's slot.
type word[K comparable] uint64

const (
	// fileTag is the top bit of a tag. It is set for a key that has a file.
	fileTag = 1 << key.PageBits
	tagBits = key.PageBits + 1

	displacedShift = 32
	tagShift       = 36
	placeShift     = tagShift + tagBits

	maxDisplaced = 1<<(tagShift-displacedShift) - 1
)

// A place says where an entry lies, as seen from its home.
type place uint32

const (
	nowhere place = 0 // the place of an empty word
	atHome  place = 1
	// Those between are the other words of the array.
	inOverflow place = 1 << (64 - placeShift)
)

func (w word[K]) place() place       { return place(w >> placeShift) }
func (w word[K]) tag() uint32        { return uint32(w>>tagShift) % (1 << tagBits) }
func (w word[K]) displaced() int     { return int(w >> displacedShift & maxDisplaced) }
func (w word[K]) slot() mapping.Slot { return mapping.Slot(w) }

// holds reports whether the word has the entry with the given tag and place. The
// place fixes the home, so no other key has both.
func (w word[K]) holds(tag uint32, p place) bool {
	return uint32(w>>tagShift) == tag+uint32(p)<<tagBits
}

// with returns an empty word with an entry in it.
func (w word[K]) with(tag uint32, p place, slot mapping.Slot) word[K] {
	return w | word[K](p)<<placeShift | word[K](tag)<<tagShift | word[K](slot)
}

// emptied returns the word without its entry.
func (w word[K]) emptied() word[K] { return w & (maxDisplaced << displacedShift) }

// at is &s[i] without the bounds check, for an index that a mask or a shift has
// bounded.
func at[T any](s []T, i uintptr) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), i*unsafe.Sizeof(s[0])))
}
