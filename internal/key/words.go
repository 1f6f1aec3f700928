package key

import "unsafe"

// Words are a key's bytes as four 64-bit words, zero past the key's end. They
// are a struct because the compiler keeps structs in registers, and not arrays.
//
// A word is put together from two 4-byte lanes, the earlier in its low half. A key
// passed by value reaches memory field by field, and an 8-byte load that spans
// two such stores stalls until both have retired. The lanes are added, since the
// compiler would merge the loads of two that were ored.
type Words struct{ A, B, C, D uint64 }

// A Frame is a key and then a lane of zeros, so that its last word is whole.
type Frame[K comparable] struct {
	Key  K
	zero uint32
}

// lanes is another view of a frame. Only the words that the key reaches into may
// be used.
type lanes struct{ a0, a1, b0, b1, c0, c1, d0, d1 uint32 }

// Load returns the words of k, with whatever its padding holds. The rest of a
// lane that k ends in counts as padding. It is written to be inlined, and the
// tests on the size then vanish.
//
// The lanes of a small key reach past its frame. Those are never read, and a frame
// that held them would cost stores on every lookup, so checkptr is told to let
// them be. The directive stops inlining only in builds that have checkptr on.
//
//go:nocheckptr
func Load[K comparable](k K) (w Words) {
	l := (*lanes)(unsafe.Pointer(&Frame[K]{k, 0}))
	w.A = uint64(l.a0) + uint64(l.a1)<<32
	if unsafe.Sizeof(k) > 8 {
		w.B = uint64(l.b0) + uint64(l.b1)<<32
	} else if unsafe.Alignof(k) == 8 { // One integer needs no putting together.
		w.A = *(*uint64)(unsafe.Pointer(l))
	}
	if unsafe.Sizeof(k) > 16 {
		w.C = uint64(l.c0) + uint64(l.c1)<<32
	}
	if unsafe.Sizeof(k) > 24 {
		w.D = uint64(l.d0) + uint64(l.d1)<<32
	}
	return // Naming w would put the function over the limit for inlining.
}

// Words is [Load] for a caller that needs the key again, which can take it from the
// frame and save no second copy. Load cannot call it and still inline.
//
//go:nocheckptr
func (f *Frame[K]) Words() (w Words) {
	l := (*lanes)(unsafe.Pointer(f))
	w.A = uint64(l.a0) + uint64(l.a1)<<32
	if unsafe.Sizeof(f.Key) > 8 {
		w.B = uint64(l.b0) + uint64(l.b1)<<32
	} else if unsafe.Alignof(f.Key) == 8 {
		w.A = *(*uint64)(unsafe.Pointer(l))
	}
	if unsafe.Sizeof(f.Key) > 16 {
		w.C = uint64(l.c0) + uint64(l.c1)<<32
	}
	if unsafe.Sizeof(f.Key) > 24 {
		w.D = uint64(l.d0) + uint64(l.d1)<<32
	}
	return
}

// From is the inverse of [Load].
func From[K comparable](w Words) K {
	if k := *new(K); unsafe.Sizeof(k) == 8 && unsafe.Alignof(k) == 8 {
		return *(*K)(unsafe.Pointer(&w.A))
	}
	whole := struct {
		_ [0]uint64
		lanes
	}{lanes: lanes{
		uint32(w.A), uint32(w.A >> 32), uint32(w.B), uint32(w.B >> 32),
		uint32(w.C), uint32(w.C >> 32), uint32(w.D), uint32(w.D >> 32),
	}}
	return *(*K)(unsafe.Pointer(&whole))
}
