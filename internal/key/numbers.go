package key

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// A Number says where one of a key's integers lies, in bytes.
type Number struct {
	Offset, Size int
	Signed       bool
}

// Numbers returns the integers of a key, first to last.
func (o Order[K]) Numbers() []Number {
	numbers := make([]Number, len(o.fields))
	for i, f := range o.fields {
		numbers[i] = Number{int(f.offset), int(f.size), f.kind <= reflect.Int64}
	}
	return numbers
}

// Value returns the i-th integer of k, with its sign extended if it has one.
func (o Order[K]) Value(k K, i int) uint64 { return o.fields[i].value(unsafe.Pointer(&k)) }

// Assemble returns the words of the key that has these values for its numbers,
// as [Load] gives them once the padding is cleared. It is for a key whose type
// is not at hand.
func Assemble(numbers []Number, values []uint64) Words {
	if len(numbers) == 1 && numbers[0] == (Number{0, 8, numbers[0].Signed}) {
		return Load(values[0])
	}
	var k [MaxSize]byte
	for i, n := range numbers {
		switch at, v := k[n.Offset:], values[i]; n.Size {
		case 1:
			at[0] = byte(v)
		case 2:
			binary.NativeEndian.PutUint16(at, uint16(v))
		case 4:
			binary.NativeEndian.PutUint32(at, uint32(v))
		default:
			binary.NativeEndian.PutUint64(at, v)
		}
	}
	return Load(k)
}
