package main

import (
	"errors"
	"math/bits"
	"slices"
	"sync"

	cockroach "github.com/cockroachdb/swiss"
	dolt "github.com/dolthub/swiss"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

// A loop runs operations on one table, and returns the bits in which any result
// was wrong.
type loop[K comparable] func(ops []matrix.Op[K]) (wrong mapping.Slot)

// A player is a table with loops of its own, so that it is called directly. The
// loops repeat for that reason: through a type parameter, calls are indirect. The
// peers get their cheapest calls: a put that does not ask whether the key is
// there, and a delete that returns nothing.
type player[K comparable] interface {
	// look is for lookups alone, and is as bare as the loops in C.
	look(ops []matrix.Op[K]) (wrong mapping.Slot)
	play(ops []matrix.Op[K]) (wrong mapping.Slot)
}

func check(wrong mapping.Slot) error {
	if wrong != 0 {
		return errors.New("wrong result")
	}
	return nil
}

// A table is a contestant that holds keys.
type table[K comparable] struct {
	name       string
	concurrent bool
	// make returns a table with room for the given number of entries.
	make func(entries int) player[K]
}

const (
	unsharedName  = "bufmap.Map"
	sharedName    = "bufmap.SharedMap"
	builtinName   = "built-in map"
	cockroachName = "cockroachdb/swiss"
	xsyncName     = "xsync.Map"
	// tunedName is the one Go peer that is given more than its defaults.
	tunedName = "cockroachdb/swiss, hand-written hash"
)

func tables[K comparable]() []table[K] {
	return []table[K]{
		{unsharedName, false, unsharedTable[K]},
		{sharedName, true, sharedTable[K]},
		{builtinName, false, builtinTable[K]},
		{cockroachName, false, cockroachTable[K]},
		{tunedName, false, tunedCockroachTable[K]},
		{"dolthub/swiss", false, doltTable[K]},
		{xsyncName, true, xsyncTable[K]},
		{"sync.Map", true, syncTable[K]},
		{"128 maps under RWMutex", true, shardedTable[K]},
	}
}

// loaded returns the loop for a script, on a table that holds its first keys.
func (t table[K]) loaded(s *matrix.Script[K]) (loop[K], error) {
	p := t.make(s.Entries)
	err := check(p.play(s.Preload))
	if slices.ContainsFunc(s.Parts[0], func(op matrix.Op[K]) bool { return op.Verb != matrix.Lookup }) {
		return p.play, err
	}
	return p.look, err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func orMiss(slot mapping.Slot, ok bool) mapping.Slot {
	if !ok {
		return mapping.NoSlot
	}
	return slot
}

func unsharedTable[K comparable](entries int) player[K] {
	return playUnshared[K]{must(bufmap.New(bufmap.Config[K]{Capacity: entries}))}
}

type playUnshared[K comparable] struct{ m *bufmap.Map[K] }

func (p playUnshared[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		slot, _ := p.m.Lookup(ops[i].Key)
		wrong |= slot ^ ops[i].Slot
	}
	return wrong
}

func (p playUnshared[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		var got mapping.Slot
		switch op := &ops[i]; op.Verb {
		case matrix.Lookup:
			got, _ = p.m.Lookup(op.Key)
		case matrix.Insert:
			got, _ = p.m.Insert(op.Key, op.Slot)
		case matrix.Delete:
			got, _ = p.m.Delete(op.Key)
		}
		wrong |= got ^ ops[i].Slot
	}
	return wrong
}

func sharedTable[K comparable](entries int) player[K] {
	return playShared[K]{must(bufmap.NewShared(bufmap.Config[K]{Capacity: entries}))}
}

type playShared[K comparable] struct{ m *bufmap.SharedMap[K] }

func (p playShared[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		slot, _ := p.m.Lookup(ops[i].Key)
		wrong |= slot ^ ops[i].Slot
	}
	return wrong
}

func (p playShared[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		var got mapping.Slot
		switch op := &ops[i]; op.Verb {
		case matrix.Lookup:
			got, _ = p.m.Lookup(op.Key)
		case matrix.Insert:
			got, _ = p.m.Insert(op.Key, op.Slot)
		case matrix.Delete:
			got, _ = p.m.Delete(op.Key)
		}
		wrong |= got ^ ops[i].Slot
	}
	return wrong
}

func builtinTable[K comparable](entries int) player[K] { return make(playBuiltin[K], entries) }

type playBuiltin[K comparable] map[K]mapping.Slot

func (m playBuiltin[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		slot, ok := m[ops[i].Key]
		wrong |= orMiss(slot, ok) ^ ops[i].Slot
	}
	return wrong
}

func (m playBuiltin[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		switch op := &ops[i]; op.Verb {
		case matrix.Lookup:
			slot, ok := m[op.Key]
			wrong |= orMiss(slot, ok) ^ op.Slot
		case matrix.Insert:
			m[op.Key] = op.Slot
		case matrix.Delete:
			delete(m, op.Key)
		}
	}
	return wrong
}

// cheapHash returns a multiply-fold like bufmap's own, for the peer that is
// faster with it than with Go's hash.
func cheapHash[K comparable]() func(k *K, seed uintptr) uintptr {
	if hash, ok := any(hashTag).(func(*K, uintptr) uintptr); ok {
		return hash
	}
	return any(hashInteger).(func(*K, uintptr) uintptr)
}

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

func hashTag(k *mapping.Tag, seed uintptr) uintptr {
	first := fold(uint64(k.Database)<<32+uint64(k.Relation)^0x8bb84b93962eacc9, uint64(k.Fork)<<32+uint64(k.Block)^uint64(seed))
	return uintptr(fold(first^uint64(k.Tablespace), 0x9e3779b97f4a7c15))
}

func hashInteger(k *uint64, seed uintptr) uintptr {
	return uintptr(fold(*k^uint64(seed), 0x9e3779b97f4a7c15))
}

func cockroachTable[K comparable](entries int) player[K] {
	return playCockroach[K]{cockroach.New[K, mapping.Slot](entries)}
}

func tunedCockroachTable[K comparable](entries int) player[K] {
	return playCockroach[K]{cockroach.New(entries, cockroach.WithHash[K, mapping.Slot](cheapHash[K]()))}
}

type playCockroach[K comparable] struct {
	m *cockroach.Map[K, mapping.Slot]
}

func (p playCockroach[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		wrong |= orMiss(p.m.Get(ops[i].Key)) ^ ops[i].Slot
	}
	return wrong
}

func (p playCockroach[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		switch op := &ops[i]; op.Verb {
		case matrix.Lookup:
			wrong |= orMiss(p.m.Get(op.Key)) ^ op.Slot
		case matrix.Insert:
			p.m.Put(op.Key, op.Slot)
		case matrix.Delete:
			p.m.Delete(op.Key)
		}
	}
	return wrong
}

func doltTable[K comparable](entries int) player[K] {
	return playDolt[K]{dolt.NewMap[K, mapping.Slot](uint32(entries))}
}

type playDolt[K comparable] struct{ m *dolt.Map[K, mapping.Slot] }

func (p playDolt[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		wrong |= orMiss(p.m.Get(ops[i].Key)) ^ ops[i].Slot
	}
	return wrong
}

func (p playDolt[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		switch op := &ops[i]; op.Verb {
		case matrix.Lookup:
			wrong |= orMiss(p.m.Get(op.Key)) ^ op.Slot
		case matrix.Insert:
			p.m.Put(op.Key, op.Slot)
		case matrix.Delete:
			p.m.Delete(op.Key)
		}
	}
	return wrong
}

func xsyncTable[K comparable](entries int) player[K] {
	return playXsync[K]{xsync.NewMap[K, mapping.Slot](xsync.WithPresize(entries))}
}

type playXsync[K comparable] struct{ m *xsync.Map[K, mapping.Slot] }

func (p playXsync[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		wrong |= orMiss(p.m.Load(ops[i].Key)) ^ ops[i].Slot
	}
	return wrong
}

func (p playXsync[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		switch op := &ops[i]; op.Verb {
		case matrix.Lookup:
			wrong |= orMiss(p.m.Load(op.Key)) ^ op.Slot
		case matrix.Insert:
			p.m.Store(op.Key, op.Slot)
		case matrix.Delete:
			p.m.Delete(op.Key)
		}
	}
	return wrong
}

// A sync.Map cannot be presized.
func syncTable[K comparable](int) player[K] { return new(playSync[K]) }

type playSync[K comparable] struct{ m sync.Map }

func (p *playSync[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		v, _ := p.m.Load(ops[i].Key)
		slot, ok := v.(mapping.Slot)
		wrong |= orMiss(slot, ok) ^ ops[i].Slot
	}
	return wrong
}

func (p *playSync[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		switch op := &ops[i]; op.Verb {
		case matrix.Lookup:
			v, _ := p.m.Load(op.Key)
			slot, ok := v.(mapping.Slot)
			wrong |= orMiss(slot, ok) ^ op.Slot
		case matrix.Insert:
			p.m.Store(op.Key, op.Slot)
		case matrix.Delete:
			p.m.Delete(op.Key)
		}
	}
	return wrong
}

const shards = 128

func shardedTable[K comparable](entries int) player[K] {
	p := &playSharded[K]{hash: must(key.NewHasher[K](nil, 0)), shards: new([shards]shard[K])}
	for i := range p.shards {
		p.shards[i].m = make(map[K]mapping.Slot, entries/shards)
	}
	return p
}

type playSharded[K comparable] struct {
	hash   key.Hasher[K]
	shards *[shards]shard[K]
}

// A shard fills a cache line.
type shard[K comparable] struct {
	mu sync.RWMutex
	m  map[K]mapping.Slot
	_  [64 - 24 - bits.UintSize/8]byte
}

func (p *playSharded[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		s := &p.shards[p.hash.Sum(key.Load(ops[i].Key))%shards]
		s.mu.RLock()
		slot, ok := s.m[ops[i].Key]
		s.mu.RUnlock()
		wrong |= orMiss(slot, ok) ^ ops[i].Slot
	}
	return wrong
}

func (p *playSharded[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		op := &ops[i]
		s := &p.shards[p.hash.Sum(key.Load(op.Key))%shards]
		if op.Verb == matrix.Lookup {
			s.mu.RLock()
			slot, ok := s.m[op.Key]
			s.mu.RUnlock()
			wrong |= orMiss(slot, ok) ^ op.Slot
			continue
		}
		s.mu.Lock()
		if op.Verb == matrix.Insert {
			s.m[op.Key] = op.Slot
		} else {
			delete(s.m, op.Key)
		}
		s.mu.Unlock()
	}
	return wrong
}
