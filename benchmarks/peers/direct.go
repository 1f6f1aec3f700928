package main

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/direct"
)

const directName = "bufmap direct"

// directPages measures the direct strategy on the keys that it is made for: beside
// every peer for hits, and otherwise beside the default.
func directPages(b *bench) error {
	return b.each(
		load[uint64]{"hit, dense uint64", 1, dense, uniformHits[uint64]}.race,
		load[mapping.Tag]{"hit, Tag, 633 dense files", 1, inFiles(633), uniformHits[mapping.Tag]}.race,
		load[uint64]{"two goroutines, hit, dense uint64", 2, dense, uniformHits[uint64]}.duel,
		load[uint64]{"hit, a tenth of the range, churned", 1, dense, churnedHits[uint64](10)}.duel,
		load[mapping.Tag]{"hit, Tag, 16 dense files", 1, inFiles(16), uniformHits[mapping.Tag]}.duel,
		load[uint64]{"a delete or an insert, dense uint64", 1, dense, replacements[uint64]}.duel,
		directMemory)
}

// directOthers sets it beside the default on keys that suit it less, or not at all.
func directOthers(b *bench) error {
	return b.each(
		load[uint64]{"hit, a thousandth of the range, churned", 1, dense, churnedHits[uint64](1000)}.duel,
		load[uint64]{"hit, every 4,096th page", 1, strided, uniformHits[uint64]}.duel,
		load[uint64]{"hit, negative numbers", 1, negative, uniformHits[uint64]}.duel,
		load[uint64]{"hit, hashes", 1, hashed, uniformHits[uint64]}.duel,
		load[uint64]{"a delete or an insert, hashes", 1, hashed, replacements[uint64]}.duel,
		load[mapping.Tag]{"hit, Tag, files of uneven length", 1, inUnevenFiles, uniformHits[mapping.Tag]}.duel,
		load[mapping.Tag]{"hit, Tag, a tenth of 633 files, churned", 1, inFiles(633), churnedHits[mapping.Tag](10)}.duel,
		load[mapping.Tag]{"a delete or an insert, Tag, 633 files", 1, inFiles(633), replacements[mapping.Tag]}.duel,
		load[mapping.Tag]{"hit, Tag, files of one page", 1, inOwnFile, uniformHits[mapping.Tag]}.duel,
		load[mapping.Tag]{"a delete or an insert, files of one page", 1, inOwnFile, replacements[mapping.Tag]}.duel)
}

func (b *bench) each(parts ...func(*bench) error) error {
	for _, part := range parts {
		if err := part(b); err != nil {
			return err
		}
	}
	return nil
}

// These give the nth key of a pattern.

func dense(n int) uint64    { return uint64(n) }
func strided(n int) uint64  { return uint64(n) * 4096 }
func negative(n int) uint64 { return ^uint64(n) }
func hashed(n int) uint64   { return rand.NewPCG(uint64(n), 0).Uint64() }

func inOwnFile(n int) mapping.Tag { return block(n, 0) }

func inFiles(files int) func(int) mapping.Tag {
	return func(n int) mapping.Tag { return block(n%files, n/files) }
}

// inUnevenFiles gives half of the pages to one file, a quarter to the next, and so on.
func inUnevenFiles(n int) mapping.Tag {
	file := 0
	for ; n%2 == 1; n /= 2 {
		file++
	}
	return block(file, n/2)
}

func block(file, number int) mapping.Tag {
	return mapping.Tag{RelFile: mapping.RelFile{Tablespace: 1663, Database: 5, Relation: 16384 + 3*uint32(file)}, Block: uint32(number)}
}

// A load is some work on a pattern of keys.
type load[K comparable] struct {
	title      string
	goroutines int
	key        func(n int) K
	write      func(*author[K])
}

// An author writes a script, and keeps track of the key that each slot has.
type author[K comparable] struct {
	*rand.Rand
	matrix.Script[K]
	key     func(n int) K
	tenants []int
	length  int
}

func (l load[K]) script(b *bench, entries int) *matrix.Script[K] {
	a := &author[K]{
		Rand:   rand.New(rand.NewPCG(b.timing.Seed, 0)),
		Script: matrix.Script[K]{Entries: entries, Parts: make([][]matrix.Op[K], l.goroutines)},
		key:    l.key, length: matrix.Shape{Entries: entries}.Ops() / l.goroutines,
	}
	for slot := range entries {
		a.tenants = append(a.tenants, slot)
		a.Preload = append(a.Preload, a.op(matrix.Insert, slot))
	}
	l.write(a)
	return &a.Script
}

func (a *author[K]) op(verb matrix.Verb, slot int) matrix.Op[K] {
	return matrix.Op[K]{Key: a.key(a.tenants[slot]), Slot: mapping.Slot(slot), Verb: verb}
}

// replace appends the operations that give a slot to the nth key.
func (a *author[K]) replace(ops []matrix.Op[K], slot, n int) []matrix.Op[K] {
	ops = append(ops, a.op(matrix.Delete, slot))
	a.tenants[slot] = n
	return append(ops, a.op(matrix.Insert, slot))
}

func uniformHits[K comparable](a *author[K]) {
	for part := range a.Parts {
		for range a.length {
			a.Parts[part] = append(a.Parts[part], a.op(matrix.Lookup, a.IntN(a.Entries)))
		}
	}
}

// churnedHits first gives every slot, twice over, to a random key from a range of
// so many times the entries.
func churnedHits[K comparable](times int) func(*author[K]) {
	return func(a *author[K]) {
		present := make(map[int]bool, a.Entries)
		for _, n := range a.tenants {
			present[n] = true
		}
		for _, slot := range append(a.Perm(a.Entries), a.Perm(a.Entries)...) {
			n := a.tenants[slot]
			for present[n] {
				n = a.IntN(times * a.Entries)
			}
			delete(present, a.tenants[slot])
			present[n] = true
			a.Preload = a.replace(a.Preload, slot, n)
		}
		uniformHits(a)
	}
}

// replacements keeps a random half of twice as many keys as entries: a random slot
// goes to a random key of the other half. Its second half undoes the first.
func replacements[K comparable](a *author[K]) {
	absent := make([]int, a.Entries)
	for i := range absent {
		absent[i] = a.Entries + i
	}
	swaps := make([][2]int, a.length/4)
	for i := range swaps {
		swaps[i] = [2]int{a.IntN(a.Entries), a.IntN(a.Entries)}
	}
	back := slices.Clone(swaps)
	slices.Reverse(back)
	for _, s := range append(swaps, back...) {
		slot, in := s[0], absent[s[1]]
		absent[s[1]] = a.tenants[slot]
		a.Parts[0] = a.replace(a.Parts[0], slot, in)
	}
}

// race is for a load of hits.
func (l load[K]) race(b *bench) error {
	g, err := b.grid(l.title, b.sizes, func(entries int) ([]measure.Contestant, error) {
		s := l.script(b, entries)
		others, err := field(s, nil)
		ours := playDirect[K]{must(direct.New(direct.Config[K]{Capacity: entries}))}
		if err := errors.Join(err, check(ours.play(s.Preload))); err != nil {
			return nil, err
		}
		return withBoost(b, s, append(others, looping(directName, s, ours.look), batching(directName+" LookupBatch", s, ours.m.LookupBatch)))
	})
	if err == nil {
		g.leads()
		g.over(sharedName, directName)
	}
	return err
}

func (l load[K]) duel(b *bench) error {
	g, err := b.grid(l.title, b.sizes, func(entries int) ([]measure.Contestant, error) {
		s := l.script(b, entries)
		shared, err1 := table[K]{make: sharedTable[K]}.loaded(s)
		ours, err2 := table[K]{make: directTable[K]}.loaded(s)
		return []measure.Contestant{looping(sharedName, s, shared), looping(directName, s, ours)}, errors.Join(err1, err2)
	})
	if err == nil {
		g.over(sharedName, directName)
	}
	return err
}

func directMemory(b *bench) error {
	b.heading("bytes an entry, "+directName, b.sizes)
	return b.each(
		load[uint64]{"dense uint64", 1, dense, uniformHits[uint64]}.weigh,
		load[uint64]{"a tenth of the range, churned", 1, dense, churnedHits[uint64](10)}.weigh,
		load[uint64]{"hashes", 1, hashed, uniformHits[uint64]}.weigh,
		load[mapping.Tag]{"Tag, 16 dense files", 1, inFiles(16), uniformHits[mapping.Tag]}.weigh,
		load[mapping.Tag]{"Tag, 633 dense files", 1, inFiles(633), uniformHits[mapping.Tag]}.weigh)
}

func (l load[K]) weigh(b *bench) error {
	var bytes []float64
	for _, entries := range b.sizes {
		s := l.script(b, entries)
		before := matrix.LiveHeap()
		play, err := table[K]{make: directTable[K]}.loaded(s)
		if err != nil {
			return err
		}
		bytes = append(bytes, float64(matrix.LiveHeap()-before)/float64(entries))
		runtime.KeepAlive(play)
		runtime.KeepAlive(s)
	}
	b.line(l.title, "%.1f", bytes...)
	return nil
}

func directTable[K comparable](entries int) player[K] {
	return playDirect[K]{must(direct.New(direct.Config[K]{Capacity: entries}))}
}

type playDirect[K comparable] struct{ m *direct.Map[K] }

func (p playDirect[K]) look(ops []matrix.Op[K]) (wrong mapping.Slot) {
	for i := range ops {
		slot, _ := p.m.Lookup(ops[i].Key)
		wrong |= slot ^ ops[i].Slot
	}
	return wrong
}

func (p playDirect[K]) play(ops []matrix.Op[K]) (wrong mapping.Slot) {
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
