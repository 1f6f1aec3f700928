package matrix

import (
	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
)

// A Hash is a hash function by name.
type Hash[K comparable] struct {
	Name, About string
	// Func is nil for a strategy's default.
	Func func(K) uint64
}

// DefaultHash is the name of the hash that a nil Config.Hash means.
const DefaultHash = "default"

// runtimeHash is what reports call Go's own hash, which only its tables have.
const runtimeHash = "runtime"

// Hashes is the one list of hashes.
func Hashes[K comparable]() []Hash[K] {
	return []Hash[K]{
		{DefaultHash, "a seeded multiply-fold, inlined", nil},
		{"pg", "PostgreSQL's hash_bytes (hashfn.PG)", hashfn.PG[K]},
		{"xxhash", "XXH64 (hashfn.XX)", hashfn.XX[K]},
		{"trivial", "the fastest-changing number, unmixed (hashfn.Trivial)", hashfn.Trivial[K]},
		{"trivial-db", "simplehash thread: trivial, masked by a multiple of the database", threadhash.TrivialDB[K]},
		{"rel-db", "simplehash thread: relation and database through murmur", threadhash.RelDB[K]},
		{"rotate-xor", "simplehash thread: murmur of each field, rotated and xored", threadhash.RotateXor[K]},
		{"mul-rotate", "simplehash thread: multiply-rotate steps, then murmur", threadhash.MulRotate[K]},
		{"combine", "simplehash thread: murmur of each field, through hash_combine", threadhash.Combine[K]},
	}
}

// FindHash returns the hash of the given name.
func FindHash[K comparable](name string) (Hash[K], error) {
	return errtext.Find("hash", name, Hashes[K](), func(h Hash[K]) string { return h.Name })
}
