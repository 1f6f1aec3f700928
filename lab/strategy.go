package lab

import (
	"errors"
	"maps"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// A Strategy is a table of your own, for [Main] to race.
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
}

func outside(own []Strategy) (list []matrix.OutsideStrategy) {
	for _, s := range own {
		list = append(list, matrix.OutsideStrategy{
			Name: s.Name, Defaults: s.Params,
			Page: adapt(s.Page), Relation: adapt(s.Relation), Uint64: adapt(s.Uint64),
		})
	}
	return list
}

func adapt[K comparable](construct func(Setup[K]) (mapping.Mapper[K], error)) func(matrix.Params[K]) (mapping.Mapper[K], error) {
	if construct == nil {
		return nil
	}
	return func(p matrix.Params[K]) (mapping.Mapper[K], error) {
		m, err := construct(Setup[K]{Capacity: max(1, p.Capacity), Hash: p.Hash, Params: maps.Clone(p.Own)})
		if m == nil && err == nil {
			err = errors.New("its constructor returned neither a table nor an error")
		}
		return m, err
	}
}
