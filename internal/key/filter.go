package key

import "sync/atomic"

// A Filter is a Bloom filter of 8 KiB, with one bit for each key's hash. It never forgets
// one, and may be used from any goroutine.
type Filter [1024]atomic.Uint64

func (f *Filter) locate(hash uint64) (word *atomic.Uint64, bit uint64) {
	return &f[hash/64%uint64(len(f))], 1 << (hash % 64)
}

// Add adds a key.
func (f *Filter) Add(hash uint64) {
	if word, bit := f.locate(hash); word.Load()&bit == 0 {
		word.Or(bit)
	}
}

// MayHave reports false only for a key that was never added.
func (f *Filter) MayHave(hash uint64) bool {
	word, bit := f.locate(hash)
	return word.Load()&bit != 0
}
