package common

import (
	"reflect"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/pghash"
	"github.com/bufmap/bufmap/mapping"
)

// Unwrap returns a function equal to hash. If that is hashfn.PG for a key of
// package mapping, the result is the plain function behind it: the value of a
// generic function gets there through two more calls, a fifth of a lookup's time.
// A value made inside generic code is a closure, and is returned as it is.
func Unwrap[K comparable](hash func(K) uint64) func(K) uint64 {
	switch hash := any(&hash).(type) {
	case *func(mapping.Tag) uint64:
		replace(hash, pgTag, pghash.Tag)
	case *func(mapping.RelFileBackend) uint64:
		replace(hash, pgRelation, pghash.RelFileBackend)
	}
	return hash
}

// These capture nothing, so a function with the same code is the same function.
var pgTag, pgRelation = hashfn.PG[mapping.Tag], hashfn.PG[mapping.RelFileBackend]

func replace[K comparable](hash *func(K) uint64, generic, plain func(K) uint64) {
	if reflect.ValueOf(*hash).Pointer() == reflect.ValueOf(generic).Pointer() {
		*hash = plain
	}
}
