package direct

import (
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// The types of this file take K only so that their methods inline wherever the
// table is compiled; package internal/key says why.

// A word is one element of the array. From its lowest bit it has the count of
// this home's strays, and then the place, the tag and the slot of the entry that
// lies here, which may be another home's. Place and tag make up the label.
type word[K comparable] uint64

const (
	strayBits = 4
	placeBits = 3
	slotShift = 32

	maxStrays = 1<<strayBits - 1

	// fileTag is the top bit of a tag. It is set for a key that has a file.
	fileTag = 1 << key.PageBits
)

// A place says where an entry lies, as seen from its home.
type place uint32

const (
	nowhere place = 0 // the place of an empty word
	atHome  place = 1
	// Those between are the other words of the array.
	inOverflow place = 1 << placeBits
)

func (w word[K]) strays() uint32     { return uint32(w) & maxStrays }
func (w word[K]) label() uint32      { return uint32(w) >> strayBits }
func (w word[K]) place() place       { return place(w.label() % (1 << placeBits)) }
func (w word[K]) tag() uint32        { return w.label() >> placeBits }
func (w word[K]) slot() mapping.Slot { return mapping.Slot(w >> slotShift) }

// holds reports whether the word has the entry with the given tag and place. The
// place fixes the home, so no other key has both.
func (w word[K]) holds(tag uint32, p place) bool { return w.label() == tag<<placeBits+uint32(p) }

// with returns an empty word with an entry in it.
func (w word[K]) with(tag uint32, p place, slot mapping.Slot) word[K] {
	return w | word[K](slot)<<slotShift | word[K](tag<<placeBits+uint32(p))<<strayBits
}

// emptied returns the word without its entry.
func (w word[K]) emptied() word[K] { return w & maxStrays }

// at is &s[i] without the bounds check, for an index that a mask or a shift has
// bounded. The fewer a lookup's instructions, the more lookups' cache misses the
// CPU overlaps.
func at[T any](s []T, i uintptr) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), i*unsafe.Sizeof(s[0])))
}
