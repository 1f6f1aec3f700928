package key

import "unsafe"

// Words are a key's bytes as four 64-bit words, zero past the key's end. They
// are a struct because the compiler keeps structs in registers, and not arrays.
//
// Each word has the earlier of its two 4-byte lanes in its high half. A key
// passed by value reaches memory field by field, and an 8-byte load that spans
// two such stores stalls until both have retired. With the lanes swapped, the
// compiler cannot merge their loads into one.
type Words struct{ A, B, C, D uint64 }

const lanes = MaxSize / 4

// A frame is a key followed by enough zeros to be read as eight lanes.
type frame[K comparable] struct {
	_    [0]uint64
	key  K
	zero [MaxSize - 1]byte
}

// Load returns the words of k, with whatever its padding holds.
func Load[K comparable](k K) Words {
	l := (*[lanes]uint32)(unsafe.Pointer(&frame[K]{key: k}))
	return Words{
		uint64(l[0])<<32 | uint64(l[1]), uint64(l[2])<<32 | uint64(l[3]),
		uint64(l[4])<<32 | uint64(l[5]), uint64(l[6])<<32 | uint64(l[7]),
	}
}

// From is the inverse of [Load].
func From[K comparable](w Words) K {
	var f frame[K]
	l := (*[lanes]uint32)(unsafe.Pointer(&f))
	for i, word := range [...]uint64{w.A, w.B, w.C, w.D} {
		l[2*i], l[2*i+1] = uint32(word>>32), uint32(word)
	}
	return f.key
}
