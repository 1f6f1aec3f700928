package pgtables

import (
	"unsafe"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
)

// Callbacks are all that a [Dynahash] knows of its keys. As in C, each takes an
// address and a size, which is the reason for unsafe.
type Callbacks[K comparable] struct {
	hash  func(key unsafe.Pointer, size int) uint32
	match func(a, b unsafe.Pointer, size int) bool
}

// Blobs returns the callbacks of HASH_BLOBS: hash_bytes, or hash_uint32 for a
// key of four bytes, and memcmp. K must have no padding.
func Blobs[K comparable]() Callbacks[K] {
	if unsafe.Sizeof(*new(K)) == 4 {
		return Callbacks[K]{hashUint32, sameBytes}
	}
	return Callbacks[K]{hashBytes, sameBytes}
}

// RelNode returns the callbacks with which the simplehash thread tried the
// trivial hash: the relation's number, and a comparison made for the key.
func RelNode() Callbacks[mapping.RelFileBackend] {
	return Callbacks[mapping.RelFileBackend]{hashRelNode, sameRelation}
}

func (c *Callbacks[K]) hashOf(key *K) uint32 {
	return c.hash(unsafe.Pointer(key), int(unsafe.Sizeof(*key)))
}

func (c *Callbacks[K]) same(a, b *K) bool {
	return c.match(unsafe.Pointer(a), unsafe.Pointer(b), int(unsafe.Sizeof(*a)))
}

func hashBytes(key unsafe.Pointer, size int) uint32 {
	return hashfn.PGBytes(unsafe.Slice((*byte)(key), size))
}

func hashUint32(key unsafe.Pointer, _ int) uint32 { return hashfn.PGUint32(*(*uint32)(key)) }

func hashRelNode(key unsafe.Pointer, _ int) uint32 { return (*mapping.RelFileBackend)(key).Relation }

func sameBytes(a, b unsafe.Pointer, size int) bool {
	return unsafe.String((*byte)(a), size) == unsafe.String((*byte)(b), size)
}

func sameRelation(a, b unsafe.Pointer, _ int) bool {
	return *(*mapping.RelFileBackend)(a) == *(*mapping.RelFileBackend)(b)
}
