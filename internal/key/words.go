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

// A frame is a key followed by enough zeros to be read as eight lanes.
type frame[K comparable] struct {
	_    [0]uint32
	key  K
	zero [MaxSize - 1]byte
}

// lanes is another view of a frame.
type lanes struct{ a0, a1, b0, b1, c0, c1, d0, d1 uint32 }

// Load returns the words of k, with whatever its padding holds.
func Load[K comparable](k K) Words {
	l := (*lanes)(unsafe.Pointer(&frame[K]{key: k}))
	return Words{
		uint64(l.a0)<<32 | uint64(l.a1), uint64(l.b0)<<32 | uint64(l.b1),
		uint64(l.c0)<<32 | uint64(l.c1), uint64(l.d0)<<32 | uint64(l.d1),
	}
}

// From is the inverse of [Load].
func From[K comparable](w Words) K {
	var f frame[K]
	*(*lanes)(unsafe.Pointer(&f)) = lanes{
		uint32(w.A >> 32), uint32(w.A), uint32(w.B >> 32), uint32(w.B),
		uint32(w.C >> 32), uint32(w.C), uint32(w.D >> 32), uint32(w.D),
	}
	return f.key
}
