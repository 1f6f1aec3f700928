package main

import "github.com/bufmap/bufmap/mapping"

// fnv is 64-bit FNV-1a over the words' bytes, the least significant first. It takes a
// multiplication for each byte, one after another, and a race shows what that costs.
func fnv(words ...uint32) uint64 {
	const offsetBasis, prime = 0xcbf29ce484222325, 0x100000001b3
	hash := uint64(offsetBasis)
	for _, word := range words {
		for range 4 {
			hash = (hash ^ uint64(word&0xff)) * prime
			word >>= 8
		}
	}
	return hash
}

func fnvPage(t mapping.Tag) uint64 {
	return fnv(t.Tablespace, t.Database, t.Relation, t.Fork, t.Block)
}

func fnvRelation(r mapping.RelFileBackend) uint64 {
	return fnv(r.Tablespace, r.Database, r.Relation, uint32(r.Backend))
}

func fnvUint64(n uint64) uint64 { return fnv(uint32(n), uint32(n>>32)) }
