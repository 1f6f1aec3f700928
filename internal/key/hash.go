package key

import (
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// golden is 2^64 over the golden ratio: odd, and with no pattern in its bits.
const golden = 0x9e3779b97f4a7c15

// spread has a step of the R2 sequence in each half: the reciprocals of the
// plastic number and of its square. They do for a grid of two numbers, one in
// each lane of a word, what the golden ratio does for a run of one.
const spread = 0xc13fa9a9_91e10da5

// A Hasher is a table's hash: the user's function, or else the default, a
// seeded multiply-fold of the key's words. The default resists patterned keys,
// not an attacker who can time the table.
type Hasher[K comparable] struct {
	// Func is the user's function, or the default for a key with padding to
	// clear. If it is nil a key's hash is just Sum(Load(k)), which inlines.
	Func       func(K) uint64
	seed, mask Words
}

// NewHasher returns a hasher for K, or rule 1's error. A zero seed means a
// random one.
func NewHasher[K comparable](custom func(K) uint64, seed uint64) (Hasher[K], error) {
	l, err := LayoutOf[K]()
	if err != nil {
		return Hasher[K]{}, err
	}
	if seed == 0 {
		seed = rand.Uint64()
	}
	h := Hasher[K]{Func: custom, seed: stretch(seed), mask: l.mask}
	if custom == nil && l.padded {
		h.Func = new(h).sumCleared
	}
	return h, nil
}

// stretch makes four numbers of one, by SplitMix64. Each is a factor when its
// word of the key is zero, so none may be small or regular.
func stretch(seed uint64) Words {
	next := func() uint64 {
		seed += golden
		z := (seed ^ seed>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		return z ^ z>>31 | 1
	}
	return Words{next(), next(), next(), next()}
}

// Hash returns the hash of k.
func (h *Hasher[K]) Hash(k K) uint64 {
	if h.Func != nil {
		return h.Func(k)
	}
	return h.Sum(Load(k))
}

func (h *Hasher[K]) sumCleared(k K) uint64 { return h.Sum(h.Clear(Load(k))) }

// Clear zeroes the padding in a key's words.
func (h *Hasher[K]) Clear(w Words) Words {
	return Words{w.A & h.mask.A, w.B & h.mask.B, w.C & h.mask.C, w.D & h.mask.D}
}

// Same reports whether w, with whatever its padding holds, is the key whose
// cleared words are stored. It reads only the words that K reaches into.
func (h *Hasher[K]) Same(stored *Words, w Words) bool {
	const word = 8
	size := unsafe.Sizeof(*new(K))
	return stored.A == w.A&h.mask.A && (size <= word || stored.B == w.B&h.mask.B) &&
		(size <= 2*word || stored.C == w.C&h.mask.C) && (size <= 3*word || stored.D == w.D&h.mask.D)
}

// Sum is the default hash. It multiplies to 128 bits and folds the halves
// together, which lets every bit of either factor reach every bit of the result.
//
// It does so twice. The first round alone would map a run of block numbers to an
// arithmetic progression, which an unlucky seed lays on few buckets. A key of a
// Tag's size saves a multiplication: its first word, the tablespace and database,
// joins only the second round, whose factor is no matter of luck.
func (h *Hasher[K]) Sum(w Words) uint64 {
	if unsafe.Sizeof(*new(K)) <= 16 {
		w = Words{B: w.B, C: w.A}
	}
	if unsafe.Sizeof(*new(K)) > 20 {
		w.A, w.D = bits.Mul64(w.A^h.seed.A, w.D^h.seed.D)
	}
	hi, lo := bits.Mul64(w.B^h.seed.B, w.C^h.seed.C)
	hi, lo = bits.Mul64(hi^lo^w.A^w.D, spread)
	return hi ^ lo
}

var fixedSeed = stretch(1)

// Unseeded returns the default hash of k under a fixed seed. It panics with
// rule 1's error if K is no key.
func Unseeded[K comparable](k K) uint64 {
	h := Hasher[K]{seed: fixedSeed, mask: mustLayout[K]().mask}
	return h.sumCleared(k)
}
