package lab

import (
	"errors"
	"maps"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// A Strategy is a table of your own, for a [Command] to race.
type Strategy struct {
	// Name is what --strategy takes: one word, and no strategy's name in "bufmap list".
	Name string
	// Params has the strategy's own settings, with their defaults. The flag
	// --param NAME=A,B tries other values.
	Params map[string]float64

	// A constructor returns an empty table, and is called many times. The strategy
	// needs one for each key type that it takes: --key page, relation and uint64.
	Page     func(Setup[mapping.Tag]) (mapping.Mapper[mapping.Tag], error)
	Relation func(Setup[mapping.RelFileBackend]) (mapping.Mapper[mapping.RelFileBackend], error)
	Uint64   func(Setup[uint64]) (mapping.Mapper[uint64], error)
}

// A Setup says which table to make.
type Setup[K comparable] struct {
	// Capacity is at least 1. It is a hint for a table that grows, and the size of
	// one that refuses keys.
	Capacity int
	// Hash is the one that --hash names. Nil means the strategy's own.
	Hash func(K) uint64
	// Params has a value for each of the strategy's Params. The table may keep it.
	Params map[string]float64
	// Seed is the value of --seed, which is never 0. A table that seeds its own hash
	// with it gives the same counts in every run.
	Seed uint64
}

// A Hash is a hash function of your own, for a [Command] to race. It serves any
// strategy that takes a hash, and may be called by several goroutines at once.
type Hash struct {
	// Name is what --hash takes: one word, and no hash's name in "bufmap list".
	Name string

	// The hash needs a function for each key type that it takes: --key page, relation
	// and uint64.
	Page     func(mapping.Tag) uint64
	Relation func(mapping.RelFileBackend) uint64
	Uint64   func(uint64) uint64
}

func (c Command) additions() (a matrix.Additions) {
	for _, h := range c.Hashes {
		a.Hashes = append(a.Hashes, matrix.OutsideHash(h))
	}
	for _, s := range c.Strategies {
		a.Strategies = append(a.Strategies, matrix.OutsideStrategy{
			Name: s.Name, Defaults: s.Params,
			Page: adapt(s.Page), Relation: adapt(s.Relation), Uint64: adapt(s.Uint64),
		})
	}
	return a
}

func adapt[K comparable](construct func(Setup[K]) (mapping.Mapper[K], error)) func(matrix.Params[K]) (mapping.Mapper[K], error) {
	if construct == nil {
		return nil
	}
	return func(p matrix.Params[K]) (mapping.Mapper[K], error) {
		m, err := construct(Setup[K]{Capacity: max(1, p.Capacity), Hash: p.Hash, Params: maps.Clone(p.Own), Seed: p.Seed})
		if m == nil && err == nil {
			err = errors.New("its constructor returned neither a table nor an error")
		}
		return m, err
	}
}
