// Package pgtables has dynahash and simplehash as PostgreSQL lays them out and
// calls them, for the findings that compare the two.
//
// Packages chained and robinhood have the same algorithms in the form that is
// fastest in Go, and so lack the costs that the threads measured. These tables
// keep them:
//
//	            Dynahash                      Simplehash
//	bucket      behind a directory            16 bytes, in one array
//	entry       in the chain, with its key    behind a pointer, with its key
//	hash        called through a pointer      worked out by the caller
//	comparison  through a pointer, untyped    inline
//
// The module benchmarks/peers times them beside the C originals. Neither table
// takes a lock.
package pgtables
