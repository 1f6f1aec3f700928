package hashfn

import (
	"encoding/binary"
	"math/bits"
)

// PGBytes is PostgreSQL's hash_bytes as a little-endian machine computes it:
// Bob Jenkins's lookup3, with PostgreSQL's starting value and tail.
func PGBytes(data []byte) uint32 {
	a := start(len(data))
	b, c := a, a
	for ; len(data) >= 12; data = data[12:] {
		a, b, c = mix(a+le.Uint32(data), b+le.Uint32(data[4:]), c+le.Uint32(data[8:]))
	}
	var tail [12]byte
	copy(tail[:], data)
	// An older version kept the length in c's low byte, which still stays free.
	return final(a+le.Uint32(tail[:]), b+le.Uint32(tail[4:]), c+le.Uint32(tail[8:])<<8)
}

// PGUint32 is PostgreSQL's hash_bytes_uint32: PGBytes of v's four bytes.
func PGUint32(v uint32) uint32 {
	s := start(4)
	return final(s+v, s, s)
}

// Murmur32 is PostgreSQL's murmurhash32, the finaliser of MurmurHash3.
func Murmur32(v uint32) uint32 {
	v = (v ^ v>>16) * 0x85ebca6b
	v = (v ^ v>>13) * 0xc2b2ae35
	return v ^ v>>16
}

// Combine is PostgreSQL's hash_combine, which merges hash b into hash a.
func Combine(a, b uint32) uint32 { return a ^ (b + 0x9e3779b9 + a<<6 + a>>2) }

var le = binary.LittleEndian

func start(length int) uint32 { return 0x9e3779b9 + 3923095 + uint32(length) }

// pgLanes is PGBytes of a key of four or five 32-bit lanes, the fifth zero if
// there are four. It spares the two keys of package mapping a trip through
// memory.
func pgLanes(length int, l0, l1, l2, l3, l4 uint32) uint32 {
	s := start(length)
	a, b, c := mix(s+l0, s+l1, s+l2)
	return final(a+l3, b+l4, c)
}

// mix stirs the state between blocks of twelve bytes.
func mix(a, b, c uint32) (_, _, _ uint32) {
	a, c = stir(a, c, 4), c+b
	b, a = stir(b, a, 6), a+c
	c, b = stir(c, b, 8), b+a
	a, c = stir(a, c, 16), c+b
	b, a = stir(b, a, 19), a+c
	c, b = stir(c, b, 4), b+a
	return a, b, c
}

func stir(x, y uint32, by int) uint32 { return (x - y) ^ bits.RotateLeft32(y, by) }

// final spreads the whole state over c, which is the hash.
func final(a, b, c uint32) uint32 {
	c = settle(c, b, 14)
	a = settle(a, c, 11)
	b = settle(b, a, 25)
	c = settle(c, b, 16)
	a = settle(a, c, 4)
	b = settle(b, a, 14)
	return settle(c, b, 24)
}

func settle(x, y uint32, by int) uint32 { return (x ^ y) - bits.RotateLeft32(y, by) }
