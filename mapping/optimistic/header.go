package optimistic

import "sync/atomic"

// The types of this file take K only so that their methods inline wherever the
// table is compiled; package internal/key says why.

const ways = 8

// A header is a bucket's metadata. Its words are plain integers so that a table
// which no other goroutine can see may be written without locked instructions.
type header[K comparable] struct {
	marks uint64 // byte i is the mark of way i
	state uint64
}

// The state word, from its lowest bit.
const (
	filterBits = 16
	filter     = 1<<filterBits - 1

	locked = 1 << filterBits

	oneSpill = locked << 1
	spills   = oneVersion - oneSpill

	oneVersion = 1 << 32
)

// A hash is a key's mixed hash. Its high half picks the home, its low seven bits
// make the mark, and four more pick the filter bit.
type hash[K comparable] uint64

// mark has its top bit set, which says that a way is in use.
func (h hash[K]) mark() uint64 { return uint64(uint8(h) | 0x80) }

// mayHaveSpilled reports whether a search must go on past a bucket (O4).
func (h hash[K]) mayHaveSpilled(state uint64) bool { return state&(1<<(h>>8%filterBits)) != 0 }

// withSpill counts an entry that spills past a bucket (O4). Only a hash that
// sends 32,767 keys one way can fill the count. It then sticks until the table
// grows, which lengthens searches and changes no result.
func (h hash[K]) withSpill(state uint64) uint64 {
	if state&spills != spills {
		state += oneSpill
	}
	return state | 1<<(h>>8%filterBits)
}

func (hash[K]) withoutSpill(state uint64) uint64 {
	switch state & spills {
	case spills:
		return state
	case oneSpill:
		state &^= filter
	}
	return state - oneSpill
}

// A waySet has the top bit of byte i set for each way i in it.
type waySet[K comparable] uint64

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matching returns the ways that have the given mark, all eight at once: the
// subtraction borrows in each byte that is zero. A borrow can also flag the next
// way, if it is in use, which costs a comparison and no more.
func (b *header[K]) matching(mark uint64) waySet[K] {
	marks := atomic.LoadUint64(&b.marks)
	return waySet[K](((marks ^ mark*lowBits) - lowBits) & marks & highBits)
}

func (b *header[K]) used() waySet[K] { return waySet[K](atomic.LoadUint64(&b.marks) & highBits) }

func (b *header[K]) empty() waySet[K] { return waySet[K](^atomic.LoadUint64(&b.marks) & highBits) }

// first isolates the lowest way, and multiplies to bring its number to the top.
// Counting trailing zeros would compile to BSF, which is microcode on AMD's Zen 3.
func (s waySet[K]) first() uintptr { return uintptr(s & -s >> 7 * 0x0001020304050607 >> 56) }

func (s waySet[K]) rest() waySet[K] { return s & (s - 1) }

// withMark returns the marks with that of an empty way set.
func (b *header[K]) withMark(way uintptr, mark uint64) uint64 {
	return atomic.LoadUint64(&b.marks) | mark<<(way%ways*8)
}

func (b *header[K]) withoutMark(way uintptr) uint64 {
	return atomic.LoadUint64(&b.marks) &^ (0xff << (way % ways * 8))
}

func (b *header[K]) loadState() uint64 { return atomic.LoadUint64(&b.state) }

// tryLock locks the bucket if its state is still the one given, and unlocked.
func (b *header[K]) tryLock(state uint64) bool {
	return state&locked == 0 && atomic.CompareAndSwapUint64(&b.state, state, state|locked)
}

// The unlocks add, since the spill count changes without the lock.
func (b *header[K]) unlock() { atomic.AddUint64(&b.state, ^uint64(locked-1)) }

func (b *header[K]) unlockWithNewVersion() { atomic.AddUint64(&b.state, oneVersion-locked) }
