// Package pghash is PostgreSQL's hash_bytes, which package hashfn publishes. It is
// apart so that a table can call the form for its key directly.
package pghash

import (
	"encoding/binary"
	"math/bits"

	"github.com/bufmap/bufmap/mapping"
)

// Bytes is the hash as a little-endian machine computes it.
func Bytes(data []byte) uint32 {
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

// Uint32 is Bytes of v's four bytes.
func Uint32(v uint32) uint32 {
	s := start(4)
	return final(s+v, s, s)
}

// Tag is Bytes of a tag. It keeps the key in registers, and spells out final so as
// to make no call.
func Tag(k mapping.Tag) uint64 {
	a, b, c := mix(start20+k.Tablespace, start20+k.Database, start20+k.Relation, 4, 6, 8)
	a, b, c = mix(a, b, c, 16, 19, 4)
	a, b, c = settle(a+k.Fork, b+k.Block, c, 14, 11, 25)
	_, b, c = settle(a, b, c, 16, 4, 14)
	return uint64((c ^ b) - bits.RotateLeft32(b, 24))
}

// RelFileBackend is [Tag] for the key of an open relation.
func RelFileBackend(k mapping.RelFileBackend) uint64 {
	a, b, c := mix(start16+k.Tablespace, start16+k.Database, start16+k.Relation, 4, 6, 8)
	a, b, c = mix(a, b, c, 16, 19, 4)
	a, b, c = settle(a+uint32(k.Backend), b, c, 14, 11, 25)
	_, b, c = settle(a, b, c, 16, 4, 14)
	return uint64((c ^ b) - bits.RotateLeft32(b, 24))
}

var le = binary.LittleEndian

func start(length int) uint32 { return 0x9e3779b9 + 3923095 + uint32(length) }

// These are variables because the compiler would carry a constant through the
// sums, and add it again at each step.
var start16, start20 = start(16), start(20)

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
