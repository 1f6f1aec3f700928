package smgr

import (
	"context"
	"errors"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings/pgtables"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
	"github.com/bufmap/bufmap/mapping"
)

// This file plays scripts of hits on the tables of package pgtables. A loop over
// some of the script returns the bits in which any slot was wrong.

type op = matrix.Op[key]

var errWrongSlot = errors.New("a lookup gave the wrong slot")

func looping(name string, s *Script, stats mapping.Stats, loop func([]op) mapping.Slot) table {
	var cursor matrix.Cursor
	play := func(from, to int) error {
		if loop(s.Parts[0][from:to]) != 0 {
			return errWrongSlot
		}
		return nil
	}
	run := func(n int) (int, error) { return n, cursor.Advance(len(s.Parts[0]), n, play) }
	return table{measure.Contestant{Name: name, Run: run, WarmUp: s.WarmUp()}, shape(stats)}
}

func dynahash(name string, keys pgtables.Callbacks[key]) design {
	return design{name: name, build: func(_ context.Context, s *Script) (table, error) {
		t := pgtables.NewDynahash[key, pgtables.RelationData](Capacity, keys)
		for _, op := range s.Preload {
			t.Enter(&op.Key).Slot = op.Slot
		}
		return looping(name, s, t.Stats(), func(ops []op) mapping.Slot { return dynahashHits(t, ops) }), nil
	}}
}

func dynahashHits(t *pgtables.Dynahash[key, pgtables.RelationData], ops []op) (wrong mapping.Slot) {
	for i := range ops {
		wrong |= t.Find(&ops[i].Key).Slot ^ ops[i].Slot
	}
	return wrong
}

// simplehash takes a loop that has the hash compiled in, as C's table does.
func simplehash(name string, hash func(key) uint64, hits func(*pgtables.Simplehash, []op) mapping.Slot) design {
	return design{name: name, build: func(_ context.Context, s *Script) (table, error) {
		t := pgtables.NewSimplehash(Capacity)
		for _, op := range s.Preload {
			t.Enter(&op.Key, uint32(hash(op.Key))).Slot = op.Slot
		}
		return looping(name, s, t.Stats(), func(ops []op) mapping.Slot { return hits(t, ops) }), nil
	}}
}

func hashBytesHits(t *pgtables.Simplehash, ops []op) (wrong mapping.Slot) {
	for i := range ops {
		op := &ops[i]
		wrong |= t.Find(&op.Key, uint32(hashfn.PG(op.Key))).Slot ^ op.Slot
	}
	return wrong
}

// rotateXorHits spells out [threadhash.RotateXor], which C inlines and Go will not.
// The next three do the same for their hashes.
func rotateXorHits(t *pgtables.Simplehash, ops []op) (wrong mapping.Slot) {
	for i := range ops {
		k := &ops[i].Key
		hash := threadhash.RotateIn(hashfn.Murmur32(k.Tablespace), k.Database)
		hash = threadhash.RotateIn(threadhash.RotateIn(hash, k.Relation), uint32(k.Backend))
		wrong |= t.Find(k, hash).Slot ^ ops[i].Slot
	}
	return wrong
}

func combineHits(t *pgtables.Simplehash, ops []op) (wrong mapping.Slot) {
	for i := range ops {
		k := &ops[i].Key
		hash := hashfn.Combine(hashfn.Murmur32(k.Tablespace), hashfn.Murmur32(k.Database))
		hash = hashfn.Combine(hashfn.Combine(hash, hashfn.Murmur32(k.Relation)), hashfn.Murmur32(uint32(k.Backend)))
		wrong |= t.Find(k, hash).Slot ^ ops[i].Slot
	}
	return wrong
}

func mulRotateHits(t *pgtables.Simplehash, ops []op) (wrong mapping.Slot) {
	for i := range ops {
		k := &ops[i].Key
		hash := threadhash.MultiplyIn(threadhash.MultiplyIn(0, k.Relation), k.Tablespace)
		hash = threadhash.MultiplyIn(threadhash.MultiplyIn(hash, k.Database), uint32(k.Backend))
		wrong |= t.Find(k, hashfn.Murmur32(hash)).Slot ^ ops[i].Slot
	}
	return wrong
}

func relDBHits(t *pgtables.Simplehash, ops []op) (wrong mapping.Slot) {
	for i := range ops {
		k := &ops[i].Key
		wrong |= t.Find(k, threadhash.OfRelDB(k.Relation, k.Database)).Slot ^ ops[i].Slot
	}
	return wrong
}

func trivialHits(t *pgtables.Simplehash, ops []op) (wrong mapping.Slot) {
	for i := range ops {
		op := &ops[i]
		wrong |= t.Find(&op.Key, op.Key.Relation).Slot ^ op.Slot
	}
	return wrong
}
