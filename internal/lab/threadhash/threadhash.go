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

// parts returns the four numbers that the thread's hashes take. For a page the
// fourth, which is a relation's backend, has the block and the fork.
func parts[K comparable](k K) (space, db, rel, last uint32, page bool) {
	switch k := any(&k).(type) {
	case *mapping.RelFileBackend:
		return k.Tablespace, k.Database, k.Relation, uint32(k.Backend), false
	case *mapping.Tag:
		return k.Tablespace, k.Database, k.Relation, k.Block ^ k.Fork<<30, true
	}
	n := hashfn.Trivial(k)
	return 0, uint32(n >> 32), uint32(n), 0, false
}

// RotateXor is the patch's own hash: each number through murmur, joined by a
// rotation and an exclusive or.
func RotateXor[K comparable](k K) uint64 {
	space, db, rel, last, _ := parts(k)
	h := hashfn.Murmur32(space)
	h = bits.RotateLeft32(h, 1) ^ hashfn.Murmur32(db)
	h = bits.RotateLeft32(h, 1) ^ hashfn.Murmur32(rel)
	return uint64(bits.RotateLeft32(h, 1) ^ hashfn.Murmur32(last))
}

// Combine is [RotateXor] with hash_combine as the joint.
func Combine[K comparable](k K) uint64 {
	space, db, rel, last, _ := parts(k)
	h := hashfn.Combine(hashfn.Murmur32(space), hashfn.Murmur32(db))
	h = hashfn.Combine(h, hashfn.Murmur32(rel))
	return uint64(hashfn.Combine(h, hashfn.Murmur32(last)))
}

// MulRotate takes in each number by a multiplication and a rotation, and calls
// murmur once at the end.
func MulRotate[K comparable](k K) uint64 {
	space, db, rel, last, _ := parts(k)
	return uint64(hashfn.Murmur32(step(step(step(step(0, rel), space), db), last)))
}

func step(h, number uint32) uint32 { return 9 * bits.RotateLeft32(h^number*0x85ebca6b, -11) }

// RelDB puts only the relation and the database through murmur.
func RelDB[K comparable](k K) uint64 {
	_, db, rel, last, page := parts(k)
	h := hashfn.Murmur32(bits.RotateLeft32(rel, 16) ^ db)
	if page {
		h = hashfn.Murmur32(h ^ last)
	}
	return uint64(h)
}

// TrivialDB is the cure that the thread offers for the trivial hash: the same
// unmixed number, under a mask that differs for each database.
func TrivialDB[K comparable](k K) uint64 {
	_, db, number, _, page := parts(k)
	if page {
		number = uint32(hashfn.Trivial(k))
	}
	return uint64(db*0xc2b2ae35 ^ number)
}
