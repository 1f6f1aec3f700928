package matrix

import (
	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
)

// A Key is a key type that workloads can generate.
type Key interface {
	mapping.Tag | mapping.RelFileBackend | uint64
}

// The names of the key types.
const (
	PageKey     = "page"
	RelationKey = "relation"
	IntegerKey  = "uint64"
)

// KeyName returns the name of a key type.
func KeyName[K Key]() string {
	switch any(new(K)).(type) {
	case *mapping.Tag:
		return PageKey
	case *mapping.RelFileBackend:
		return RelationKey
	}
	return IntegerKey
}

// The numbers that PostgreSQL gives its default tablespace, its first catalog
// and its first user object.
const (
	tablespace   = 1663
	firstCatalog = 1247
	firstOID     = 16384
)

// A site is where a key's data lies. Sites with different numbers have
// different pages, and different relation numbers if each is taken for a
// relation of its own.
type site struct{ database, relation, block, ownRelation uint32 }

// A space numbers sites.
type space func(i uint32) site

// scattered is pages at random from a thousand tables, far larger than the pool.
func scattered(seed uint64) space {
	return func(i uint32) site {
		const blockBits = 22
		x := hashfn.Murmur32(i + hashfn.Murmur32(uint32(seed))) // A permutation.
		return site{firstOID, firstOID + 1 + 3*(x>>blockBits), x % (1 << blockBits), x}
	}
}

// consecutive is one table from its first block on.
func consecutive(i uint32) site { return site{firstOID, firstOID + 1, i, firstOID + 1 + i} }

// partitions is the number of partitions in the simplehash thread's table.
const partitions = 1000

// heapsAndIndexes is a heap, its index, the next heap and so on. With their types and
// constraints, a pair uses up five object numbers.
func heapsAndIndexes(i uint32) site {
	relation := func(i uint32) uint32 { return firstOID + 1 + 5*(i/2) + 3*(i%2) }
	return site{firstOID, relation(i % (2 * partitions)), i / (2 * partitions), relation(i)}
}

// catalogs is the first block of the same hundred catalogs in every database.
func catalogs(i uint32) site {
	relation := firstCatalog + i%100
	return site{firstOID + i/100, relation, 0, relation}
}

func keyAt[K Key](s site) (key K) {
	switch k := any(&key).(type) {
	case *mapping.Tag:
		k.RelFile, k.Block = mapping.RelFile{Tablespace: tablespace, Database: s.database, Relation: s.relation}, s.block
	case *mapping.RelFileBackend:
		k.RelFile, k.Backend = mapping.RelFile{Tablespace: tablespace, Database: s.database, Relation: s.ownRelation}, -1
	case *uint64:
		*k = uint64(s.database)<<40 + uint64(s.relation)<<24 + uint64(s.block)
	}
	return key
}
