package optimistic

import "sync/atomic"

// The types of this file take K only so that their methods inline wherever the
// table is compiled; package internal/key says why. No such method calls another,
// which would cost two instructions to find its dictionary.

const ways = 8

// A header is a bucket's metadata. Its words are plain integers so that
// [Unshared] may write them with ordinary stores.
type header[K comparable] struct {
	control uint64 // byte i is the control byte of way i
	state   uint64
}

func (b *header[K]) loadControl() control[K] { return control[K](atomic.LoadUint64(&b.control)) }

func (b *header[K]) loadState() uint64 { return atomic.LoadUint64(&b.state) }

// The state word, from its lowest bit.
const (
	filterBits = 16
	filter     = 1<<filterBits - 1

	oneSpill = 1 << filterBits
	spills   = oneVersion - oneSpill

	oneVersion = 1 << 32
)

// A hash is a key's mixed hash. Its high half picks the home, and its low seven bits
// make the control byte. The lowest four also pick the filter bit.
type hash[K comparable] uint64

// positions is the number of values that a hash's high half can have.
const positions = 1 << 32

func (h hash[K]) position() uint64 { return uint64(h) >> 32 }

// mayHaveSpilled reports whether a search must go on past a bucket (O4).
func (h hash[K]) mayHaveSpilled(state uint64) bool { return state&(1<<(h%filterBits)) != 0 }

// withSpill counts an entry that spills past a bucket (O4). Only a hash that
// sends 65,535 keys one way can fill the count. It then sticks until the next
// move, which lengthens searches and changes no result.
func (h hash[K]) withSpill(state uint64) uint64 {
	if state&spills != spills {
		state += oneSpill
	}
	return state | 1<<(h%filterBits)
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

// A control is the eight control bytes of a bucket.
type control[K comparable] uint64

const (
	// inUse is set in the control byte of a way that has an entry.
	inUse = 0x80

	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matching returns the ways that have the hash's control byte, all eight at once:
// the subtraction borrows in each byte that is zero. A borrow can also flag the
// next way, if it is in use, which costs a comparison and no more.
func (c control[K]) matching(h hash[K]) waySet[K] {
	return waySet[K](((uint64(c) ^ uint64(uint8(h)|inUse)*lowBits) - lowBits) & uint64(c) & highBits)
}

func (c control[K]) used() waySet[K] { return waySet[K](c & highBits) }

func (c control[K]) empty() waySet[K] { return waySet[K](^c & highBits) }

// with gives the first of some empty ways to a hash.
func (c control[K]) with(s waySet[K], h hash[K]) uint64 {
	return uint64(c) | uint64(s&-s>>7)*uint64(uint8(h)|inUse)
}

// without empties the first of some ways.
func (c control[K]) without(s waySet[K]) uint64 { return uint64(c) &^ (uint64(s&-s>>7) * 0xff) }

// A waySet has the top bit of byte i set for each way i in it.
type waySet[K comparable] uint64

func (s waySet[K]) rest() waySet[K] { return s & (s - 1) }
