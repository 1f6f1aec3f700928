package direct

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/optimistic"
)

// A table is one generation of a map.
type table[K comparable] struct {
	// small is the least integer that needs the directory, and zero if all keys do.
	small uint64
	// step is the distance between the homes of two tags in a row, in words, with
	// 32 bits of fraction. It is the array over the golden ratio, which keeps any
	// number of runs about as far from each other as they can be.
	step uint64
	mask uintptr
	bits uint8
	// words is nil once the map has given up its array. Only overflow is then used.
	words    []uint64
	overflow *optimistic.Map[K]
	// offsets lead from a home to each place, and back, by exclusive or.
	offsets [inOverflow]uintptr
	stripes []stripe
	files   directory[K]
}

// A stripe is the lock of some of the homes (D2), and the number of their entries.
type stripe struct {
	entries atomic.Int64
	sync.Mutex
	_ [48]byte // the rest of a cache line
}

const (
	golden     = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	lineWords  = 8
	maxStripes = 64
)

func newTable[K comparable](s size, files directory[K], overflow *optimistic.Map[K]) *table[K] {
	words := uintptr(1) << s.bits
	t := &table[K]{
		step:     golden >> (32 - s.bits),
		mask:     words - 1,
		bits:     s.bits,
		words:    hugepage.Make[uint64](int(words)),
		overflow: overflow,
		offsets:  [...]uintptr{atHome: 0, 1, 2, 3, words / 2, words / 4, words/2 + words/4},
		// The places of a key differ only in the lowest two and highest two bits of
		// their index, which have no say in its stripe.
		stripes: make([]stripe, min(maxStripes, words/lineWords/4)),
		files:   files,
	}
	if files.split.IsScalar() {
		t.small = fileTag << s.bits
	}
	return t
}

// A spot is a key as one table sees it.
type spot struct {
	home uintptr
	tag  uint32
	// file is the number of the key's file, and version is that of its record (D5).
	// Both are zero for a small integer.
	file    uint32
	version uint64
}

// home returns the home of a key with the given low bits and tag.
func (t *table[K]) home(low uintptr, tag uint32) uintptr {
	return (low + uintptr(uint64(tag)*t.step>>32)) & t.mask
}

func (t *table[K]) smallTag(n uint64) uint32 { return uint32(n >> (t.bits % 64)) }

// pageTag puts the file's number in the bits of the page that the home gives.
func (t *table[K]) pageTag(file, page uint32) uint32 { return page&^uint32(t.mask) | file | fileTag }

func (t *table[K]) load(i uintptr) word[K] { return word[K](atomic.LoadUint64(at(t.words, i))) }

func (t *table[K]) store(i uintptr, w word[K]) { atomic.StoreUint64(at(t.words, i), uint64(w)) }

func (t *table[K]) stripe(home uintptr) *stripe {
	return at(t.stripes, home/lineWords&uintptr(len(t.stripes)-1))
}

// locate returns the key's spot, or false if its file has no number.
func (t *table[K]) locate(k K) (s spot, ok bool) {
	if n, scalar := key.Scalar(k); scalar && n < t.small {
		s.tag = t.smallTag(n)
		s.home = t.home(uintptr(n), s.tag)
		return s, true
	}
	w := key.Load(k)
	s.file, s.version = t.files.find(t.files.split.File(w))
	page := t.files.split.Page(w)
	s.tag = t.pageTag(s.file, page)
	s.home = t.home(uintptr(page), s.tag)
	return s, s.file != noFile
}

// find returns the key's slot and place, or NoSlot and nowhere. [Map.Lookup] repeats
// its first step.
func (t *table[K]) find(k K, s spot) (slot mapping.Slot, p place) {
	w := t.load(s.home)
	slot, p = w.slot(), atHome
	if !w.holds(s.tag, atHome) {
		if w.strays() == 0 { // D3
			return mapping.NoSlot, nowhere
		}
		slot, p = t.findStray(k, s.home, s.tag)
	}
	pause[K](afterEntry)
	if s.file != noFile && t.files.version(s.file) != s.version { // D5
		return mapping.NoSlot, nowhere
	}
	return slot, p
}

func (t *table[K]) findStray(k K, home uintptr, tag uint32) (mapping.Slot, place) {
	for p := atHome + 1; p < inOverflow; p++ {
		pause[K](betweenPlaces)
		if w := t.load(home ^ t.offsets[p]); w.holds(tag, p) {
			return w.slot(), p
		}
	}
	if slot, ok := t.overflow.Lookup(k); ok {
		return slot, inOverflow
	}
	return mapping.NoSlot, nowhere
}

// put stores an absent key in the first of its places that is empty. The caller
// has its lock and a pin on its file.
func (t *table[K]) put(k K, s spot, slot mapping.Slot) {
	if w := t.load(s.home); w.place() == nowhere {
		t.store(s.home, w.with(s.tag, atHome, slot)) // D1
		return
	}
	t.countStray(s.home, 1) // D3
	pause[K](beforeStray)
	for p := atHome + 1; p < inOverflow; p++ {
		if i := s.home ^ t.offsets[p]; t.load(i).place() == nowhere {
			t.store(i, t.load(i).with(s.tag, p, slot)) // D1
			return
		}
	}
	t.overflow.Insert(k, slot) // D1
}

// remove takes a key out of the place where it is. The caller has its lock.
func (t *table[K]) remove(k K, s spot, p place) {
	if p == inOverflow {
		t.overflow.Delete(k) // D1
	} else {
		i := s.home ^ t.offsets[p]
		t.store(i, t.load(i).emptied()) // D1
	}
	if p != atHome {
		t.countStray(s.home, -1) // D3
	}
}

func (t *table[K]) countStray(home uintptr, change int) {
	if w := t.load(home); w.strays() != maxStrays {
		t.store(home, w+word[K](change))
	}
}

func (t *table[K]) len() int {
	if t.words == nil {
		return t.overflow.Len()
	}
	n := int64(0)
	for i := range t.stripes {
		n += t.stripes[i].entries.Load()
	}
	return int(n)
}
