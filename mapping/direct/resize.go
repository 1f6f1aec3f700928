package direct

import (
	"math/bits"
	"sync/atomic"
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

	// An array shrinks once it has more than sparseWords words for each entry. Having
	// doubled it has four, and having shrunk from three to six or so.
	sparseWords = 8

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
	if s.numbers *= 2; s.tooManyFiles() {
		return size{}
	}
	return s.balanced()
}

func (s size) tooManyFiles() bool {
	return s.numbers > maxFiles || s.numbers > freeNumbers && uint64(s.numbers)*leastWords > 1<<s.bits
}

// crowded reports whether half of all words are in use. Adding up the stripes is
// slow, so only a writer whose own has more than its share does it.
func (t *table[K]) crowded(own *stripe) bool {
	half := int64(len(t.words) / 2)
	return atomic.LoadInt64(&own.entries)*int64(len(t.stripes)) >= half && t.bits < maxBits && int64(t.len()) >= half
}

// sparse reports whether a stripe is far below its share of shrinkBelow, not counting the
// key that is to be deleted. As in crowded, only then does a writer add up the stripes.
func (t *table[K]) sparse(own *stripe) bool {
	limit := atomic.LoadInt64(&t.shrinkBelow)
	return limit != 0 && 2*(atomic.LoadInt64(&own.entries)-1)*int64(len(t.stripes)) < limit
}

// emptyTable returns a table whose directory is like the given one.
func (m *Map[K]) emptyTable(s size, like *directory[K]) *table[K] {
	if s == (size{}) {
		return &table[K]{overflow: m.newOverflow(m.config.Capacity)}
	}
	return newTable(s, like.withRoom(s.numbers), m.newOverflow(int(uint64(1)<<s.bits/wordsPerOverflow)))
}

// grow replaces t with a table of a larger size, or with one that has no array.
func (m *Map[K]) grow(t *table[K], s size) {
	m.replace(t, func() *table[K] {
		next := m.emptyTable(s, &t.files)
		if !next.fillFrom(t) {
			panic("direct: a larger directory has no room for the files of the old")
		}
		return next
	})
}

// shrink replaces t with a table that has room for half as many entries again, and for
// their files. If that would be no smaller, t stays. A shrink never gives up the array.
func (m *Map[K]) shrink(t *table[K]) {
	m.replace(t, func() *table[K] {
		// Only a copy can count the files, since fewer integers are small in a smaller array.
		for s := sizeFor(max(m.config.Capacity, t.len()+t.len()/2)); s.bits < t.bits && s.numbers <= maxFiles; {
			if next := m.emptyTable(s, &t.files); next.fillFrom(t) {
				return next
			}
			for s.numbers *= 2; s.tooManyFiles() && s.bits < t.bits; {
				s.bits++
			}
			s = s.balanced()
		}
		return t
	})
}

// replace stops t's writers and publishes its successor, unless another writer has
// replaced t (D7). The caller holds no lock.
func (m *Map[K]) replace(t *table[K], successor func() *table[K]) {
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
	next := successor()
	// Half of the entries must go before the next try, so those deletes pay for it.
	if next.bits > sizeFor(m.config.Capacity).bits {
		atomic.StoreInt64(&next.shrinkBelow, int64(min(len(next.words)/sparseWords, next.len()/2)))
	}
	m.current.Store(next)
}

// fillFrom copies the entries of a table whose writers are stopped to t, which is not
// yet published. It fails if t's directory has no room for their files.
func (t *table[K]) fillFrom(old *table[K]) bool {
	for k, slot := range old.all {
		if t.words == nil {
			t.overflow.Insert(k, slot)
		} else if s, ok := t.pin(k); ok {
			t.put(k, s, slot)
			t.stripe(s.home).entries++
		} else {
			return false
		}
		pause[K](midCopy)
	}
	return true
}
