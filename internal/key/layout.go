// Package key takes apart the keys that rule 1 of package mapping allows:
// integers, and structs and arrays of them, of at most 32 bytes.
//
// Reflection finds a type's [Layout] once. After that a key is handled as
// [Words], which can be hashed, compared and stored without knowing its fields.
// That, and reading a field at its offset, is what the package needs unsafe for.
// Its tests check the words against the == operator.
//
// # Inlining
//
// Generic code is compiled in the package that supplies its type arguments.
// There the compiler always has the bodies of generic functions, but has an
// ordinary function's only if it imports that function's package, which no user
// of this one does. So whatever must inline into a strategy's hot path is
// generic, here and in the strategies, even if it makes no use of K.
package key

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// MaxSize is the size of the largest key.
const MaxSize = 32

// MaxEncoded is the length of the longest encoding: a key of 32-bit ints
// doubles.
const MaxEncoded = 2 * MaxSize

// A Layout says where the integers of a key type lie.
type Layout struct {
	fields []field
	// mask is all ones over the fields and zero over padding.
	mask Words
	// padded is set if any byte of the type's lanes is no field's.
	padded bool
}

type field struct {
	offset, size uintptr
	kind         reflect.Kind
}

var layouts sync.Map // reflect.Type to *Layout

// Check returns rule 1's error if K cannot be a key.
func Check[K comparable]() error {
	_, err := LayoutOf[K]()
	return err
}

// LayoutOf returns the layout of K, or rule 1's error.
func LayoutOf[K comparable]() (*Layout, error) {
	t := reflect.TypeFor[K]()
	if l, ok := layouts.Load(t); ok {
		return l.(*Layout), nil
	}
	l := new(Layout)
	if why := l.describe(t); why != "" {
		return nil, fmt.Errorf("mapping: %v cannot be a key: %s; "+
			"a key is an integer, or a struct or array of integers, of at most %d bytes", t, why, MaxSize)
	}
	layouts.Store(t, l)
	return l, nil
}

// describe fills in the layout of t, or says why t is no key.
func (l *Layout) describe(t reflect.Type) (why string) {
	if t.Size() > MaxSize {
		return fmt.Sprintf("it takes %d bytes", t.Size())
	}
	if bad := l.addFields(t, 0); bad == t {
		return "it is no integer"
	} else if bad != nil {
		return fmt.Sprintf("it holds a value of type %v", bad)
	}
	if len(l.fields) == 0 {
		return "it holds no integer"
	}
	var ones [MaxSize]byte
	covered := uintptr(0)
	for _, f := range l.fields {
		for i := range f.size {
			ones[f.offset+i] = 0xff
		}
		covered += f.size
	}
	l.mask, l.padded = Load(ones), covered < t.Size() || covered%4 != 0
	if t.Size() == 8 && t.Align() == 8 { // Load takes it whole.
		l.mask.A = binary.NativeEndian.Uint64(ones[:])
	}
	return ""
}

// addFields records the integers in t, and returns the first type that is none.
func (l *Layout) addFields(t reflect.Type, offset uintptr) (bad reflect.Type) {
	switch kind := t.Kind(); {
	case IsInteger(kind):
		l.fields = append(l.fields, field{offset, t.Size(), kind})
	case kind == reflect.Array:
		for i := 0; i < t.Len() && bad == nil; i++ {
			bad = l.addFields(t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	case kind == reflect.Struct:
		for i := 0; i < t.NumField() && bad == nil; i++ {
			f, before := t.Field(i), len(l.fields)
			bad = l.addFields(f.Type, offset+f.Offset)
			if f.Name == "_" { // == ignores a blank field, so it is padding.
				l.fields = l.fields[:before]
			}
		}
	default:
		return t
	}
	return bad
}

// IsInteger reports whether kind is one of the integer kinds.
func IsInteger(kind reflect.Kind) bool { return reflect.Int <= kind && kind <= reflect.Uintptr }

// value reads the field from the key at p, and extends its sign if it has one.
func (f field) value(p unsafe.Pointer) uint64 {
	p = unsafe.Add(p, f.offset)
	var v uint64
	switch f.size {
	case 1:
		v = uint64(*(*uint8)(p))
	case 2:
		v = uint64(*(*uint16)(p))
	case 4:
		v = uint64(*(*uint32)(p))
	default:
		v = *(*uint64)(p)
	}
	if f.kind <= reflect.Int64 {
		spare := 64 - 8*f.size
		v = uint64(int64(v<<spare) >> spare)
	}
	return v
}

// Integer returns the value of a key that is one integer, of the given kind.
func Integer[K comparable](k K, kind reflect.Kind) uint64 {
	return field{size: unsafe.Sizeof(k), kind: kind}.value(unsafe.Pointer(&k))
}

// Append appends k's fields in order, little-endian and without padding. An
// int, uint or uintptr takes 64 bits, so the bytes are the same on every
// machine. It panics with rule 1's error if K is no key.
func Append[K comparable](dst []byte, k K) []byte {
	for _, f := range mustLayout[K]().fields {
		size := int(f.size)
		if f.kind == reflect.Int || f.kind == reflect.Uint || f.kind == reflect.Uintptr {
			size = 8
		}
		var b [8]byte
		binary.LittleEndian.PutUint64(b[:], f.value(unsafe.Pointer(&k)))
		dst = append(dst, b[:size]...)
	}
	return dst
}

func mustLayout[K comparable]() *Layout {
	l, err := LayoutOf[K]()
	if err != nil {
		panic(err)
	}
	return l
}
