// Package hashfn has hash functions for tables.
//
// [Default] makes the hash of this module's strategies, for a table of your own.
// [PGBytes], [PGUint32], [Murmur32] and [Combine] are PostgreSQL's, bit for
// bit. [PG], [XX], [Trivial] and [RelNode] hash keys, and fit the Hash field of
// a strategy's Config.
//
// PG and XX hash a key's fields in order, little-endian, without padding or
// blank fields, and with an int, uint or uintptr as 64 bits. Their outputs are
// the same on every machine and never change, so they may be stored.
//
// No hash allocates, and only Default takes a seed. The others for keys panic on
// a type that rule 1 of package mapping does not allow.
package hashfn
