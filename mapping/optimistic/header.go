package optimistic

import (
	"math/bits"
	"sync/atomic"
)

const ways = 8

// A header is a bucket's metadata. Its words are plain integers so that a table
// which no other goroutine can see may be written without locked instructions.
type header struct {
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

// A hash is a key's mixed hash. Its high bits pick the home, its low byte is the
// mark, and the next four bits pick the filter bit.
type hash uint64

// mark is never 0, which is an empty way, nor 1, which [matching] could take
// for one.
func (h hash) mark() uint64 { return max(2, uint64(h)&0xff) }

func (h hash) filterBit() uint64 { return 1 << (h >> 8 % filterBits) }

// A waySet has the top bit of byte i set for each way i in it.
type waySet uint64

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matching returns the ways that have the given mark, all eight at once: the
// subtraction borrows in each byte that is zero. A borrow also flags the next
// byte if that differs only in its lowest bit. Such a way is in use, since no
// mark is 1, so it costs a comparison and no more.
func matching(marks, mark uint64) waySet {
	diff := marks ^ mark*lowBits
	return waySet((diff - lowBits) &^ diff & highBits)
}

func empty(marks uint64) waySet { return matching(marks, 0) }

func used(marks uint64) waySet { return empty(marks) ^ highBits }

func (s waySet) first() uintptr { return uintptr(bits.TrailingZeros64(uint64(s))) / 8 }

func (s waySet) rest() waySet { return s & (s - 1) }

// withMark sets the mark of an empty way.
func withMark(marks uint64, way uintptr, h hash) uint64 { return marks | h.mark()<<(way%ways*8) }

func withoutMark(marks uint64, way uintptr) uint64 { return marks &^ (0xff << (way % ways * 8)) }

// withSpill counts an entry that spills past the bucket (O4). Only a hash that
// sends 32,767 keys one way can fill the count. It then sticks until the table
// grows, which lengthens searches and changes no result.
func withSpill(state uint64, h hash) uint64 {
	if state&spills != spills {
		state += oneSpill
	}
	return state | h.filterBit()
}

func withoutSpill(state uint64, _ hash) uint64 {
	switch state & spills {
	case spills:
		return state
	case oneSpill:
		state &^= filter
	}
	return state - oneSpill
}

// tryLock locks the bucket if its state is still the one given, and unlocked.
func (b *header) tryLock(state uint64) bool {
	return state&locked == 0 && atomic.CompareAndSwapUint64(&b.state, state, state|locked)
}

// The unlocks add, since the spill count changes without the lock.
func (b *header) unlock() { atomic.AddUint64(&b.state, ^uint64(locked-1)) }

func (b *header) unlockWithNewVersion() { atomic.AddUint64(&b.state, oneVersion-locked) }
