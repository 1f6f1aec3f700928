package direct

import (
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
	"github.com/bufmap/bufmap/mapping/optimistic"
)

// A table is one generation of a map.
type table[K comparable] struct {
	// flat is the array's length for as long as every key has been an integer below
	// that, and then zero. Such a key's tag is zero and its home is itself, so Lookup
	// can skip the sums. No result depends on flat: it only keeps that branch
	// predictable. It is first so that it is aligned on 32 bits.
	flat uint64
	// small is the least integer that needs the directory, and zero if all keys do.
	small uint64
	// shrinkBelow is the number of entries under which a smaller array is worth a try. It
	// is zero if the array is as small as the map's Capacity allows.
	shrinkBelow int64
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
	cursor  common.Cursor
}

// A stripe is the lock of some of the homes (D2), and the number of their entries.
// Counts are plain integers, because the methods of atomic's types do not inline in
// a user's package.
type stripe struct {
	entries int64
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
	// A far place differs in its middle bits too, or runs that repeat at a power of
	// two would meet each other there again.
	far := func(quarter uint64) uintptr {
		middle := uintptr(golden*(2*quarter+1)>>(66-s.bits)) &^ (maxStripes*lineWords - 1)
		return uintptr(quarter)*(words/4) | middle
	}
	t := &table[K]{
		step:     golden >> (32 - s.bits),
		mask:     words - 1,
		bits:     s.bits,
		words:    hugepage.Make[uint64](int(words)),
		overflow: overflow,
		offsets:  [...]uintptr{atHome: 0, 1, 2, 3, far(2), far(1), far(3)},
		// The places of a key differ only in the lowest two and highest two bits of
		// their index, which have no say in its stripe.
		stripes: make([]stripe, min(maxStripes, words/lineWords/4)),
		files:   files,
	}
	if files.split.IsScalar() {
		t.flat, t.small = uint64(words), fileTag<<s.bits
	}
	return t
}

// A location is a key as one table sees it.
type location struct {
	home uintptr
	tag  uint32
	// file is the number of the key's file, and version is that of its record (D5).
	// Both are zero for a small integer.
	file    uint32
	version uint64
}

// ofSmall returns the home and the tag of a small integer.
func (t *table[K]) ofSmall(n uint64) (home uintptr, tag uint32) {
	high := n >> (t.bits % 64)
	return uintptr(n+high*t.step>>32) & t.mask, uint32(high)
}

// ofPage returns the home and the tag of a file's page. The file's number takes
// those bits of the page that the home gives.
func (t *table[K]) ofPage(file, page uint32) (home uintptr, tag uint32) {
	tag = page&^uint32(t.mask) | file | fileTag
	return uintptr(uint64(page)+uint64(tag)*t.step>>32) & t.mask, tag
}

// lowBits returns the bits that a key's tag lacks.
func (t *table[K]) lowBits(home uintptr, tag uint32) uintptr {
	return (home - uintptr(uint64(tag)*t.step>>32)) & t.mask
}

func (t *table[K]) load(i uintptr) word[K] { return word[K](atomic.LoadUint64(at(t.words, i))) }

func (t *table[K]) store(i uintptr, w word[K]) { atomic.StoreUint64(at(t.words, i), uint64(w)) }

func (t *table[K]) stripe(home uintptr) *stripe {
	return at(t.stripes, home/lineWords&uintptr(len(t.stripes)-1))
}

// inFile returns the location of a key that is no small integer. Its file is noFile if
// that has no number.
func (t *table[K]) inFile(k K) (s location) {
	file, page := t.files.split.Cut(key.Load(k))
	s.file, s.version, _ = t.files.find(file)
	s.home, s.tag = t.ofPage(s.file, page)
	return s
}

// pin returns the location of any key, with a pin on its file if it has one (D4). It
// fails if the file needs a number and the directory is full.
func (t *table[K]) pin(k K) (s location, ok bool) {
	n, scalar := key.Scalar(k)
	if scalar && n > uint64(t.mask) && atomic.LoadUint64(&t.flat) != 0 {
		atomic.StoreUint64(&t.flat, 0)
	}
	if scalar && n < t.small {
		s.home, s.tag = t.ofSmall(n)
		return s, true
	}
	d := &t.files
	file, page := d.split.Cut(key.Load(k))
	var far bool
	if s.file, s.version, far = d.find(file); s.file == noFile || !d.tryPin(s.file, s.version) {
		s.file = d.open(file)
		s.version = d.record(s.file).version()
	} else if far {
		d.addShortcut(file, s.file)
	}
	s.home, s.tag = t.ofPage(s.file, page)
	return s, s.file != noFile
}

// find returns the key's slot and place, or NoSlot and nowhere. [Map.Lookup] repeats
// most of it.
func (t *table[K]) find(k K, s location) (mapping.Slot, place) {
	w, p := t.load(s.home), atHome
	if !w.holds(s.tag, atHome) {
		if w.displaced() == 0 { // D3
			return mapping.NoSlot, nowhere
		}
		w, p = t.probe(s.home, s.tag)
	}
	slot := w.slot()
	if p == inOverflow {
		slot, _ = t.overflow.Lookup(k)
	}
	pause[K](afterEntry)
	if slot == mapping.NoSlot || s.file != noFile && t.files.record(s.file).version() != s.version { // D5
		return mapping.NoSlot, nowhere
	}
	return slot, p
}

// probe looks in a key's other words, and returns the one with its entry. Failing
// that, the place is inOverflow.
func (t *table[K]) probe(home uintptr, tag uint32) (w word[K], p place) {
	for p = atHome + 1; p < inOverflow; p++ {
		pause[K](betweenPlaces)
		if w = t.load(home ^ t.offsets[p]); w.holds(tag, p) {
			break
		}
	}
	return w, p
}

func (t *table[K]) len() int {
	if t.words == nil {
		return t.overflow.Len()
	}
	n := int64(0)
	for i := range t.stripes {
		n += atomic.LoadInt64(&t.stripes[i].entries)
	}
	return int(n)
}
