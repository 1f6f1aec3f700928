package misscurve

import "github.com/bufmap/bufmap/internal/key"

// position places a key on a circle of 2^64 points, an arc of which is the sample.
//
// It is linear in each 32 bits of the key, and the factors are the fractions of
// quadratic irrationals, whose multiples spread most evenly. So any run of page numbers
// has its share in the sample to within a few pages. Under a random hash, a working set
// that should have 256 would be off by 16, and so seem 6% too large or too small.
func position(w key.Words) uint64 {
	const (
		golden, root2, root3, root7    = 0x9e3779b97f4a7c15, 0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0xa54ff53a5f1d36f1
		root11, root13, root19, root23 = 0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x5be0cd19137e2179, 0xcbbb9d5dc1059ed8
	)
	halves := func(word, low, high uint64) uint64 { return uint64(uint32(word))*low + word>>32*high }
	// The first term keeps page 0, often the hottest of all, from being in every sample.
	return 1<<63 + halves(w.A, golden, root3) + halves(w.B, root7, root11) + halves(w.C, root2, root13) + halves(w.D, root19, root23)
}
