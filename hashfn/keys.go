package hashfn

import (
	"encoding/binary"
	"reflect"

	"github.com/cespare/xxhash/v2"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/pghash"
	"github.com/bufmap/bufmap/mapping"
)

// PG hashes a key with [PGBytes], as PostgreSQL hashes a buffer tag. The high
// 32 bits of the result are zero.
func PG[K comparable](k K) uint64 {
	switch k := any(&k).(type) {
	case *mapping.Tag:
		return pghash.Tag(*k)
	case *mapping.RelFileBackend:
		return pghash.RelFileBackend(*k)
	}
	return pgEncoded(k)
}

// pgEncoded is apart from PG so that the usual keys do not pay for its buffer.
func pgEncoded[K comparable](k K) uint64 {
	var buf [key.MaxEncoded]byte
	return uint64(PGBytes(encode(&buf, k)))
}

// XX hashes a key with XXH64.
func XX[K comparable](k K) uint64 {
	var buf [key.MaxEncoded]byte
	return xxhash.Sum64(encode(&buf, k))
}

var le = binary.LittleEndian

// encode is key.Append, without its look-up of the layout for the usual keys.
func encode[K comparable](buf *[key.MaxEncoded]byte, k K) []byte {
	pair := func(at int, first, second uint32) { le.PutUint64(buf[at:], uint64(second)<<32|uint64(first)) }
	switch k := any(&k).(type) {
	case *mapping.Tag:
		pair(0, k.Tablespace, k.Database)
		pair(8, k.Relation, k.Fork)
		pair(16, k.Block, 0)
		return buf[:20]
	case *mapping.RelFileBackend:
		pair(0, k.Tablespace, k.Database)
		pair(8, k.Relation, uint32(k.Backend))
		return buf[:16]
	case *uint64:
		return le.AppendUint64(buf[:0], *k)
	}
	return key.Append(buf[:0], k)
}

// Trivial leaves a key's fastest-changing number unmixed: the relation of a
// RelFile or RelFileBackend, the block of a Tag, offset by its relation, or the
// value of an integer. Consecutive keys then never collide, but keys that differ
// elsewhere always do, such as one catalog in many databases.
//
// Any other key gets the strategies' default hash under a fixed seed, which
// differs between machines and may change between versions.
func Trivial[K comparable](k K) uint64 {
	switch k := any(&k).(type) {
	case *mapping.Tag:
		// The multiplier sets the relations' runs of blocks far apart.
		return uint64(k.Block + k.Relation*0x9e3779b1)
	case *mapping.RelFileBackend:
		return RelNode(*k)
	case *mapping.RelFile:
		return uint64(k.Relation)
	}
	if kind := reflect.TypeFor[K]().Kind(); key.IsInteger(kind) {
		return key.Integer(k, kind)
	}
	return key.Unseeded(k)
}

// RelNode returns the relation's number: [Trivial] for an open relation.
func RelNode(k mapping.RelFileBackend) uint64 { return uint64(k.Relation) }
