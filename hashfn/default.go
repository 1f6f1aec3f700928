package hashfn

import "github.com/bufmap/bufmap/internal/key"

// Default returns the hash that this module's tables use when given none, for a
// table of your own: a multiply-fold of the key's words, good in all 64 bits. The
// error is that of rule 1 of package mapping, for a type that cannot be a key.
//
// As in a strategy's Config, a zero seed means a random one. The outputs differ
// between machines and may change between versions, so do not store them.
func Default[K comparable](seed uint64) (func(K) uint64, error) {
	h, err := key.NewHasher[K](nil, seed)
	if err != nil {
		return nil, err
	}
	if h.Func != nil { // The key has padding to clear.
		return h.Func, nil
	}
	return func(k K) uint64 { return h.Sum(key.Load(k)) }, nil
}
