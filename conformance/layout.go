package conformance

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
)

// A layout makes keys of type K. It writes their bytes through unsafe, because
// reflection can set neither padding nor unexported fields. It shares no layout
// code with the strategies, so that a mistake there cannot hide from it.
type layout[K comparable] struct {
	fields  []field
	padding []int // offsets of the bytes that == ignores
}

// A field is one integer in a key.
type field struct{ offset, size int }

func bytesOf[K comparable](k *K) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(k)), unsafe.Sizeof(*k))
}

func layoutOf[K comparable]() layout[K] {
	l := layout[K]{fields: fieldsOf(reflect.TypeFor[K](), 0)}
	var zero K
	for i := range bytesOf(&zero) {
		var k K
		bytesOf(&k)[i] = 1
		if k == zero {
			l.padding = append(l.padding, i)
		}
	}
	return l
}

func fieldsOf(t reflect.Type, offset int) (fields []field) {
	switch t.Kind() {
	case reflect.Array:
		for i := range t.Len() {
			fields = append(fields, fieldsOf(t.Elem(), offset+i*int(t.Elem().Size()))...)
		}
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" {
				fields = append(fields, fieldsOf(f.Type, offset+int(f.Offset))...)
			}
		}
	default:
		fields = []field{{offset, int(t.Size())}}
	}
	return fields
}

func (f field) bits() int { return 8 * f.size }

// with returns k with the field set to the low bits of v.
func with[K comparable](k K, f field, v uint64) K {
	b := bytesOf(&k)[f.offset:]
	switch f.size {
	case 1:
		b[0] = byte(v)
	case 2:
		binary.NativeEndian.PutUint16(b, uint16(v))
	case 4:
		binary.NativeEndian.PutUint32(b, uint32(v))
	default:
		binary.NativeEndian.PutUint64(b, v)
	}
	return k
}

// litter fills k's padding with junk. A copy need not keep it, so it is done
// just before each call.
func (l *layout[K]) litter(k *K) {
	for _, i := range l.padding {
		bytesOf(k)[i] = byte(rand.Uint32())
	}
}

// hash is a good hash of k's fields. A step of the generator is its mixer, so it
// has nothing in common with any strategy's.
func (l *layout[K]) hash(k K, seed uint64) uint64 {
	var b [key.MaxSize]byte
	n := copy(b[:], bytesOf(&k))
	for _, i := range l.padding {
		b[i] = 0
	}
	h := seed
	for i := 0; i < n; i += 8 {
		h = rand.NewPCG(h, binary.LittleEndian.Uint64(b[i:])).Uint64()
	}
	return h
}

func (l *layout[K]) random(rng *rand.Rand) (k K) {
	for _, f := range l.fields {
		k = with(k, f, rng.Uint64())
	}
	return k
}

// distinct returns n distinct keys, or every key if K has fewer. The first is
// zero. The rest come in runs that count up in one field, as the blocks of a
// relation do, from a random key.
func (l *layout[K]) distinct(rng *rand.Rand, n int) []K {
	const longestRun = 32
	if bits := 8 * (len(bytesOf(new(K))) - len(l.padding)); bits < 31 {
		n = min(n, 1<<bits)
	}
	keys := make([]K, 1, n)
	seen := make(map[K]bool, n)
	seen[keys[0]] = true
	for len(keys) < n {
		base, f, first := l.random(rng), l.fields[rng.IntN(len(l.fields))], rng.Uint64()
		for i := range 1 + rng.Uint64N(longestRun) {
			if k := with(base, f, first+i); !seen[k] && len(keys) < n {
				seen[k], keys = true, append(keys, k)
			}
		}
	}
	return keys
}

// boundaries returns the keys that have a signed or unsigned limit in one field
// or in all. Some come twice.
func (l *layout[K]) boundaries() (keys []K) {
	limits := func(f field) [6]uint64 {
		top := uint64(1) << (f.bits() - 1)
		return [...]uint64{0, 1, top - 1, top, ^uint64(1), ^uint64(0)}
	}
	var zero K
	var everywhere [6]K
	for _, f := range l.fields {
		for i, v := range limits(f) {
			keys = append(keys, with(zero, f, v))
			everywhere[i] = with(everywhere[i], f, v)
		}
	}
	return append(keys, everywhere[:]...)
}
