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
		a, b, c = mix(a+le.Uint32(data), b+le.Uint32(data[4:]), c+le.Uint32(data[8:]), 4, 6, 8)
		a, b, c = mix(a, b, c, 16, 19, 4)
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
// there are four. It keeps the two keys of package mapping in registers, and
// spells out final so as to make no call.
func pgLanes(l0, l1, l2, l3, l4 uint32, length int) uint64 {
	s := start(length)
	a, b, c := mix(s+l0, s+l1, s+l2, 4, 6, 8)
	a, b, c = mix(a, b, c, 16, 19, 4)
	a, b, c = settle(a+l3, b+l4, c, 14, 11, 25)
	_, b, c = settle(a, b, c, 16, 4, 14)
	return uint64((c ^ b) - bits.RotateLeft32(b, 24))
}

// mix is half of the stirring that follows each block of twelve bytes.
func mix(a, b, c uint32, i, j, k int) (_, _, _ uint32) {
	a = (a - c) ^ bits.RotateLeft32(c, i)
	c += b
	b = (b - a) ^ bits.RotateLeft32(a, j)
	a += c
	return a, b + a, (c - b) ^ bits.RotateLeft32(b, k)
}

// final spreads the whole state over c, which is the hash.
func final(a, b, c uint32) uint32 {
	a, b, c = settle(a, b, c, 14, 11, 25)
	_, b, c = settle(a, b, c, 16, 4, 14)
	return (c ^ b) - bits.RotateLeft32(b, 24)
}

func settle(a, b, c uint32, i, j, k int) (_, _, _ uint32) {
	c = (c ^ b) - bits.RotateLeft32(b, i)
	a = (a ^ c) - bits.RotateLeft32(c, j)
	return a, (b ^ a) - bits.RotateLeft32(a, k), c
}
