package direct

import (
	"math/bits"
	"sync/atomic"

	"github.com/bufmap/bufmap/mapping"
)

// A size is that of a table. The zero size is a table without an array.
type size struct {
	bits    uint8 // the array has 1<<bits words
	numbers int   // the directory has this many, noFile among them
}

const (
	// minBits makes every integer of 32 bits small.
	minBits = 8
	// maxBits is the most that a table's step has room for, or an address space of
	// 32 bits. Past it the overflow grows alone.
	maxBits = 22 + 5*(bits.UintSize/32)

	// A directory starts with a number for each startWords words of the array, and
	// may grow to one for each leastWords. Beyond that the files have so few pages
	// that finding one costs as much as finding a key by its hash.
	startWords, leastWords = 256, 32
	// Any directory starts with minNumbers, and may grow to freeNumbers.
	minNumbers, freeNumbers = 16, 1024

	// wordsPerOverflow is the number of words for each entry that an overflow starts
	// with room for.
	wordsPerOverflow = 2048
)

// sizeFor returns the largest size with at most 4.25 words for each entry.
func sizeFor(entries int) size {
	return size{bits: uint8(max(minBits, bits.Len(uint(4*entries+entries/4))-1))}.balanced()
}

func (t *table[K]) size() size { return size{t.bits, len(t.files.pins)} }

// balanced gives a size its share of numbers, and enough bits for a tag to hold any
// of them.
func (s size) balanced() size {
	s.numbers = max(s.numbers, minNumbers, int(min(uint64(1)<<s.bits/startWords, maxFiles)))
	s.bits = max(s.bits, uint8(bits.Len(uint(s.numbers))))
	return s
}

func (s size) doubled() size { return size{s.bits + 1, s.numbers}.balanced() }

// withMoreFiles returns the size that follows s when its directory is full.
func (s size) withMoreFiles() size {
	if s.numbers *= 2; s.numbers > maxFiles || s.numbers > freeNumbers && uint64(s.numbers)*leastWords > 1<<s.bits {
		return size{}
	}
	return s.balanced()
}

// crowded reports whether half of all words are in use. Adding up the stripes is
// slow, so only a writer whose own has more than its share does it.
func (t *table[K]) crowded(own *stripe) bool {
	half := int64(len(t.words) / 2)
	return atomic.LoadInt64(&own.entries)*int64(len(t.stripes)) >= half && t.bits < maxBits && int64(t.len()) >= half
}

// emptyTable returns a table whose directory is like the given one.
func (m *Map[K]) emptyTable(s size, like *directory[K]) *table[K] {
	return newTable(s, like.withRoom(s.numbers), m.newOverflow(int(uint64(1)<<s.bits/wordsPerOverflow)))
}

// replace copies t to a table of the given size and publishes that, unless another
// writer has replaced t (D7). The caller holds no lock.
func (m *Map[K]) replace(t *table[K], s size) {
	for i := range t.stripes {
		t.stripes[i].Lock()
	}
	defer func() { // The user's hash may panic.
		for i := range t.stripes {
			t.stripes[i].Unlock()
		}
	}()
	if m.current.Load() != t {
		return
	}
	var next *table[K]
	if s == (size{}) {
		next = &table[K]{overflow: m.newOverflow(max(m.config.Capacity, t.len()))}
	} else {
		next = m.emptyTable(s, &t.files)
	}
	for k, slot := range t.all {
		next.add(k, slot)
		pause[K](midGrowth)
	}
	m.current.Store(next)
}

// add puts an absent key in a table that is not yet published. Its directory is no
// smaller than the last one, so it has a number for each file.
func (t *table[K]) add(k K, slot mapping.Slot) {
	if t.words == nil {
		t.overflow.Insert(k, slot)
		return
	}
	s, ok := t.claim(k)
	if !ok {
		panic("direct: a new directory has no room for the files of the old")
	}
	t.put(k, s, slot)
	atomic.AddInt64(&t.stripe(s.home).entries, 1)
}
