package hashfn

import "github.com/bufmap/bufmap/internal/pghash"

// PGBytes is PostgreSQL's hash_bytes as a little-endian machine computes it:
// Bob Jenkins's lookup3, with PostgreSQL's starting value and tail.
func PGBytes(data []byte) uint32 { return pghash.Bytes(data) }

// PGUint32 is PostgreSQL's hash_bytes_uint32: PGBytes of v's four bytes.
func PGUint32(v uint32) uint32 { return pghash.Uint32(v) }

// Murmur32 is PostgreSQL's murmurhash32, the finaliser of MurmurHash3.
func Murmur32(v uint32) uint32 {
	v = (v ^ v>>16) * 0x85ebca6b
	v = (v ^ v>>13) * 0xc2b2ae35
	return v ^ v>>16
}

// Combine is PostgreSQL's hash_combine, which merges hash b into hash a.
func Combine(a, b uint32) uint32 { return a ^ (b + 0x9e3779b9 + a<<6 + a>>2) }
