// Package hashfn has hash functions to compare with a strategy's default.
//
// [PGBytes], [PGUint32], [Murmur32] and [Combine] are PostgreSQL's, bit for
// bit. [PG], [XX], [Trivial] and [RelNode] hash keys, and fit the Hash field of
// a strategy's Config.
//
// PG and XX hash a key's fields in order, little-endian, without padding or
// blank fields, and with an int, uint or uintptr as 64 bits. Their outputs are
// the same on every machine and never change, so they may be stored.
//
// No function here takes a seed or allocates. Those for keys panic on a type
// that rule 1 of package mapping does not allow.
package hashfn
