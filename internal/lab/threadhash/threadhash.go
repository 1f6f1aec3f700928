// Package threadhash has the other hashes that the simplehash thread tried on
// relation keys. The thread gives some only in fragments, so these are our
// readings, which is why package hashfn does not export them.
//
// Each is written for a relation. A page hashes as its relation does, with one
// more step for its fork and block. Any other key is first reduced to a number
// by [hashfn.Trivial], which then stands for the relation.
package threadhash

import (
	"math/bits"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
)

// numbers are what the thread's hashes take. For a page the last, which is a
// relation's backend, has the block and the fork.
type numbers struct{ space, db, rel, last uint32 }

// ofKnown reads a relation or a page. It must inline, as a call would cost as
// much as the cheaper hashes do, and so leaves other keys to [ofOther].
func ofKnown[K comparable](k *K) (n numbers, ok bool) {
	switch k := any(k).(type) {
	case *mapping.RelFileBackend:
		return numbers{k.Tablespace, k.Database, k.Relation, uint32(k.Backend)}, true
	case *mapping.Tag:
		return numbers{k.Tablespace, k.Database, k.Relation, k.Block ^ k.Fork<<30}, true
	}
	return n, false
}

func ofOther[K comparable](k K) numbers {
	n := hashfn.Trivial(k)
	return numbers{db: uint32(n >> 32), rel: uint32(n)}
}

func isPage[K comparable](k *K) bool {
	_, ok := any(k).(*mapping.Tag)
	return ok
}

// RotateXor is the patch's own hash: each number through murmur, joined by a
// rotation and an exclusive or.
func RotateXor[K comparable](k K) uint64 {
	n, ok := ofKnown(&k)
	if !ok {
		n = ofOther(k)
	}
	return uint64(RotateIn(RotateIn(RotateIn(hashfn.Murmur32(n.space), n.db), n.rel), n.last))
}

// RotateIn is one step of [RotateXor].
func RotateIn(h, number uint32) uint32 { return bits.RotateLeft32(h, 1) ^ hashfn.Murmur32(number) }

// Combine is [RotateXor] with hash_combine as the joint.
func Combine[K comparable](k K) uint64 {
	n, ok := ofKnown(&k)
	if !ok {
		n = ofOther(k)
	}
	h := hashfn.Combine(hashfn.Murmur32(n.space), hashfn.Murmur32(n.db))
	h = hashfn.Combine(h, hashfn.Murmur32(n.rel))
	return uint64(hashfn.Combine(h, hashfn.Murmur32(n.last)))
}

// MulRotate takes in each number by a multiplication and a rotation, and calls
// murmur once at the end.
func MulRotate[K comparable](k K) uint64 {
	n, ok := ofKnown(&k)
	if !ok {
		n = ofOther(k)
	}
	return uint64(hashfn.Murmur32(MultiplyIn(MultiplyIn(MultiplyIn(MultiplyIn(0, n.rel), n.space), n.db), n.last)))
}

// MultiplyIn is one step of [MulRotate].
func MultiplyIn(h, number uint32) uint32 { return 9 * bits.RotateLeft32(h^number*0x85ebca6b, -11) }

// RelDB puts only the relation and the database through murmur.
func RelDB[K comparable](k K) uint64 {
	n, ok := ofKnown(&k)
	if !ok {
		n = ofOther(k)
	}
	h := OfRelDB(n.rel, n.db)
	if isPage(&k) {
		h = hashfn.Murmur32(h ^ n.last)
	}
	return uint64(h)
}

// OfRelDB is [RelDB] of a relation's two numbers.
func OfRelDB(rel, db uint32) uint32 { return hashfn.Murmur32(bits.RotateLeft32(rel, 16) ^ db) }

// TrivialDB is the cure that the thread offers for the trivial hash: the same
// unmixed number, under a mask that differs for each database.
func TrivialDB[K comparable](k K) uint64 {
	n, ok := ofKnown(&k)
	if !ok {
		n = ofOther(k)
	} else if isPage(&k) {
		n.rel = uint32(hashfn.Trivial(k))
	}
	return uint64(n.db*0xc2b2ae35 ^ n.rel)
}
