package conformance

import (
	"math/rand/v2"
	"runtime"
)

// smallCapacity is one bank of the usual size, or a table that must soon grow.
const smallCapacity = 16

// A trial is one check under one hash. Its random numbers depend only on the
// seed, so a subtest run alone does what it did among the others.
type trial[K comparable] struct {
	*suite[K]
	rng  *rand.Rand
	hash func(K) uint64
	// colliding is set if the hash makes every operation linear in the entries.
	colliding bool
}

// A hashKind derives a hash from a good one.
type hashKind struct {
	name      string
	derive    func(good uint64) uint64 // nil: the mapper's default
	colliding bool
}

var (
	mappersOwn = hashKind{name: "the default hash"}
	good       = hashKind{"a good hash", func(h uint64) uint64 { return h }, false}
	allZeros   = hashKind{"the constant hash 0", func(uint64) uint64 { return 0 }, true}
	// Whichever bits a table takes, these two point at the end of its array.
	allOnes     = hashKind{"a constant hash of all ones", func(uint64) uint64 { return ^uint64(0) }, true}
	nearAllOnes = hashKind{"a hash of the 4 largest values", func(h uint64) uint64 { return ^(h % 4) }, true}
	lowBits     = hashKind{"a hash of 3 low bits", func(h uint64) uint64 { return h % 8 }, true}
	highBits    = hashKind{"a hash of 8 high bits", func(h uint64) uint64 { return h << 56 }, true}
	// These two let other goroutines run in the middle of an operation, even on
	// one core.
	yielding          = hashKind{"a good hash that yields the processor", sometimesYield, false}
	yieldingColliding = hashKind{"a hash of 2 values that yields the processor", func(h uint64) uint64 { return sometimesYield(h % 2) }, true}

	plain            = []hashKind{mappersOwn}
	plainAndConstant = []hashKind{mappersOwn, good, allZeros}
	everyHash        = []hashKind{mappersOwn, good, allZeros, allOnes, nearAllOnes, lowBits, highBits}
	racing           = []hashKind{mappersOwn, yielding, yieldingColliding}
)

func sometimesYield(h uint64) uint64 {
	if rand.IntN(16) == 0 {
		runtime.Gosched()
	}
	return h
}

func (s *suite[K]) newTrial(kind hashKind) *trial[K] {
	t := &trial[K]{suite: s, rng: s.newRand(0), colliding: kind.colliding}
	if kind.derive != nil {
		t.hash = func(k K) uint64 { return kind.derive(s.layout.hash(k, s.seed)) }
	}
	return t
}

func (s *suite[K]) newRand(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(s.seed, uint64(stream)))
}

// size scales a count of keys or operations down to what this trial can afford.
func (t *trial[K]) size(n int) int {
	const least = 2 * smallCapacity
	if t.colliding {
		n /= 8
	}
	return max(n/t.divisor, least)
}

// keys returns n distinct keys, or every key if K has fewer.
func (t *trial[K]) keys(n int) []K { return t.layout.distinct(t.rng, n) }

// filled returns a mapper that has been offered the keys, key i with slot i.
func (t *trial[K]) filled(capacity int, keys []K) *checked[K] {
	m := t.open(capacity)
	m.insertAll(keys)
	return m
}
