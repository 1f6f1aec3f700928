package key

import (
	"cmp"
	"reflect"
	"unsafe"
)

// An Order sorts keys by their numbers, first to last, and counts in the last.
// For a key that is a file and then a block, that is the order on the disk.
type Order[K comparable] struct{ fields []field }

// OrderOf returns the order of K. It panics with rule 1's error if K is no key.
func OrderOf[K comparable]() Order[K] { return Order[K]{mustLayout[K]().fields} }

// Compare returns -1, 0 or 1 as a comes before b, is b, or comes after it.
func (o Order[K]) Compare(a, b K) int {
	for _, f := range o.fields {
		if c := cmp.Compare(f.rank(unsafe.Pointer(&a)), f.rank(unsafe.Pointer(&b))); c != 0 {
			return c
		}
	}
	return 0
}

// Follows reports whether next is k with one added to its last number. A number
// that wraps round does not follow.
func (o Order[K]) Follows(k, next K) bool {
	last := len(o.fields) - 1
	from, to := o.fields[last].rank(unsafe.Pointer(&k)), o.fields[last].rank(unsafe.Pointer(&next))
	return to > from && to-from == 1 && Order[K]{o.fields[:last]}.Compare(k, next) == 0
}

// rank is the field's value, shifted so that signed ones compare as unsigned.
func (f field) rank(p unsafe.Pointer) uint64 {
	if f.kind <= reflect.Int64 {
		return f.value(p) ^ 1<<63
	}
	return f.value(p)
}
