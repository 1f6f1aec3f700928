package key

import (
	"math/bits"
	"unsafe"
)

// Scalar returns the bytes of k as one unsigned number, and false if K's size
// and alignment are not those of an integer. Both tests vanish when it is inlined.
// The number is the key only if [Splitter.IsScalar] says so: a struct can have
// an integer's shape and still hold padding.
func Scalar[K comparable](k K) (uint64, bool) {
	if unsafe.Sizeof(k) == 8 {
		return *(*uint64)(unsafe.Pointer(&k)), unsafe.Alignof(k) == unsafe.Alignof(uint64(0))
	}
	if unsafe.Sizeof(k) == 4 {
		return uint64(*(*uint32)(unsafe.Pointer(&k))), unsafe.Alignof(k) == 4
	}
	if unsafe.Sizeof(k) == 2 {
		return uint64(*(*uint16)(unsafe.Pointer(&k))), unsafe.Alignof(k) == 2
	}
	return uint64(*(*uint8)(unsafe.Pointer(&k))), unsafe.Sizeof(k) == 1
}

// FromScalar is the inverse of [Scalar].
func FromScalar[K comparable](n uint64) K {
	switch unsafe.Sizeof(*new(K)) {
	case 1:
		return *(*K)(unsafe.Pointer(new(uint8(n))))
	case 2:
		return *(*K)(unsafe.Pointer(new(uint16(n))))
	case 4:
		return *(*K)(unsafe.Pointer(new(uint32(n))))
	case 8:
		return *(*K)(unsafe.Pointer(&n))
	}
	panic("key: FromScalar of a type that is no integer")
}

// PageBits is the most bits that a [Splitter] takes for the page.
const PageBits = 24

// A Splitter cuts a key's words in two. The page is the low [PageBits] bits of
// the key's last number, and the file is all the rest, free of padding.
type Splitter[K comparable] struct {
	file Words
	// page is the mask of the page, once the last word is moved down by shift. It
	// is zero if the last number is followed by a whole word of padding.
	page   uint32
	shift  uint8
	scalar bool
}

// SplitterOf returns the splitter of K, or rule 1's error.
func SplitterOf[K comparable]() (Splitter[K], error) {
	l, err := LayoutOf[K]()
	if err != nil {
		return Splitter[K]{}, err
	}
	var k K
	last := l.fields[len(l.fields)-1]
	_, shaped := Scalar(k)
	s := Splitter[K]{file: l.mask, scalar: shaped && last.size == unsafe.Sizeof(k)}

	// Where a one lands among the words depends on the machine's byte order.
	switch p := unsafe.Add(unsafe.Pointer(&k), last.offset); last.size {
	case 1:
		*(*uint8)(p) = 1
	case 2:
		*(*uint16)(p) = 1
	case 4:
		*(*uint32)(p) = 1
	default:
		*(*uint64)(p) = 1
	}
	w, _ := s.Cut(Load(k))
	if one := [...]uint64{w.A, w.B, w.C, w.D}[(unsafe.Sizeof(k)-1)/8]; one != 0 {
		s.shift, s.page = uint8(bits.TrailingZeros64(one)), 1<<min(8*last.size, PageBits)-1
		s.file = s.Join(s.file, s.page)
	}
	return s, nil
}

// IsScalar reports whether a key is one integer and nothing else.
func (s *Splitter[K]) IsScalar() bool { return s.scalar }

// Cut returns a key's file, which is its words with page and padding cleared, and
// its page.
func (s *Splitter[K]) Cut(w Words) (Words, uint32) {
	last := w.A
	if unsafe.Sizeof(*new(K)) > 8 {
		last = w.B
	}
	if unsafe.Sizeof(*new(K)) > 16 {
		last = w.C
	}
	if unsafe.Sizeof(*new(K)) > 24 {
		last = w.D
	}
	return Words{w.A & s.file.A, w.B & s.file.B, w.C & s.file.C, w.D & s.file.D}, uint32(last>>(s.shift%64)) & s.page
}

// Join flips the bits of a page in w. For a file, that gives the page's key.
func (s *Splitter[K]) Join(w Words, page uint32) Words {
	words := [...]uint64{w.A, w.B, w.C, w.D}
	words[(unsafe.Sizeof(*new(K))-1)/8] ^= uint64(page) << s.shift
	return Words{words[0], words[1], words[2], words[3]}
}
